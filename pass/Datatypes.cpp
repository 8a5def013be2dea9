// Follows a derived datatype's handle back to the call that built it. The handle must live in a
// variable that only MPI's own functions can reach.
#include "Datatypes.h"

#include "Calls.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace llvm;

namespace secmpi {
namespace {

constexpr StringRef NotConstant = "is not a constant";
constexpr StringRef UnknownPredefined = "has no size that the plugin knows for this target";
constexpr StringRef Escapes = "is a derived type whose handle escapes";
constexpr StringRef NotFromConstants = "is a derived type that is not built from constants";
constexpr StringRef Unsupported =
    "is built by a call other than MPI_Type_contiguous, _vector, _create_hvector and _dup";
constexpr StringRef Ambiguous = "is not the same type on every path";
constexpr unsigned DeepestNesting = 8;

/// The MPI function that `U` calls, under any of its names, or an empty string.
StringRef mpiCallee(const User *U) {
  const auto *Site = dyn_cast<CallBase>(U);
  const Function *Callee = Site ? Site->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration())
    return {};
  if (const Call *Row = findCall(Callee->getName()))
    return Row->Name;
  const Call *Row = findRenamedCall(Callee->getName());
  return Row ? StringRef(Row->Name) : StringRef();
}

/// Whether a copy of the handle stays where nothing can free it. MPI_Type_c2f makes another copy.
bool staysInView(const LoadInst &Copy) {
  return Copy.isSimple() && all_of(Copy.users(), [](const User *U) {
           StringRef Callee = mpiCallee(U);
           const auto *Site = dyn_cast<CallBase>(U);
           bool Specialized =
               Site && Site->getCalledOperand()->getName().starts_with("secmpi_site");
           return isa<ICmpInst>(U) || Specialized || (!Callee.empty() && Callee != "MPI_Type_c2f");
         });
}

enum class Effect { None, Commits, Builds, Clears, Assigns, Escape };

/// What one use of a handle variable does to it.
Effect effectOn(const Value *Variable, const User *U) {
  if (const auto *Load = dyn_cast<LoadInst>(U))
    return staysInView(*Load) ? Effect::None : Effect::Escape;
  if (const auto *Store = dyn_cast<StoreInst>(U))
    return Store->getValueOperand() == Variable ? Effect::Escape : Effect::Assigns;
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(U))
    return Intrinsic->isLifetimeStartOrEnd() ? Effect::Clears : Effect::Escape;
  StringRef Callee = mpiCallee(U);
  if (Callee == "MPI_Type_commit")
    return Effect::Commits;
  if (Callee == "MPI_Type_free")
    return Effect::Clears;
  // Every constructor's last argument is its result.
  if (Callee.starts_with("MPI_Type_") && *std::prev(cast<CallBase>(U)->arg_end()) == Variable)
    return Effect::Builds;
  return Effect::Escape;
}

std::optional<int64_t> constantArgument(const CallBase &Site, unsigned At) {
  const auto *Constant = dyn_cast<ConstantInt>(Site.getArgOperand(At));
  return Constant ? Constant->getValue().trySExtValue() : std::nullopt;
}

class Prover {
public:
  explicit Prover(const Module &M) : M(M) {}

  DatatypeProof prove(const Value *Handle);

private:
  /// The calls that may have given a variable its value.
  struct Origins {
    SmallVector<const CallBase *> Constructors;
    bool AlwaysCommitted = true;
    StringRef Obstacle;
  };

  static Origins originsOfLocal(const LoadInst &Read);
  static Origins originsOfStatic(const GlobalVariable &Variable);
  DatatypeProof built(const CallBase &Constructor);

  const Module &M;
  unsigned Depth = 0;
};

/// Walks back from the read along every path, to the last write on it.
Prover::Origins Prover::originsOfLocal(const LoadInst &Read) {
  const Value *Variable = Read.getPointerOperand();
  Origins Result;
  SmallVector<std::pair<const Instruction *, bool>> Pending{{&Read, false}};
  DenseSet<const BasicBlock *> Seen[2]; // by whether a commit lies between there and the read
  while (!Pending.empty()) {
    auto [At, Committed] = Pending.pop_back_val();
    const BasicBlock *Block = At->getParent();
    Effect Last = Effect::None;
    for (; At && (Last == Effect::None || Last == Effect::Commits); At = At->getPrevNode()) {
      Last = is_contained(At->operand_values(), Variable) ? effectOn(Variable, At) : Effect::None;
      Committed |= Last == Effect::Commits;
      if (Last == Effect::Builds)
        Result.Constructors.push_back(cast<CallBase>(At));
    }
    if (Last == Effect::Builds) {
      Result.AlwaysCommitted &= Committed;
      continue;
    }
    if (Last == Effect::Clears || Last == Effect::Assigns || Block->isEntryBlock())
      return {{}, false, Ambiguous};
    for (const BasicBlock *Earlier : predecessors(Block))
      if (Seen[Committed].insert(Earlier).second)
        Pending.emplace_back(Earlier->getTerminator(), Committed);
  }
  return Result;
}

/// Any function of the file may run first, so every write counts, and the handle may be invalid.
Prover::Origins Prover::originsOfStatic(const GlobalVariable &Variable) {
  auto IsNoType = [](const Value *Handle) {
    constexpr uint64_t MPICHNull = 0x0c000000;
    const auto *Integer = dyn_cast<ConstantInt>(Handle);
    return isa<ConstantPointerNull>(Handle) || Handle->getName() == "ompi_mpi_datatype_null" ||
           (Integer && (Integer->isZero() || Integer->equalsInt(MPICHNull)));
  };
  Origins Result{{}, false, IsNoType(Variable.getInitializer()) ? StringRef() : Ambiguous};
  for (const User *U : Variable.users()) {
    Effect Done = effectOn(&Variable, U);
    if (Done == Effect::Builds)
      Result.Constructors.push_back(cast<CallBase>(U));
    if (Done == Effect::Assigns && !IsNoType(cast<StoreInst>(U)->getValueOperand()))
      Result.Obstacle = Ambiguous;
  }
  return Result;
}

DatatypeProof Prover::built(const CallBase &Constructor) {
  StringRef Name = mpiCallee(&Constructor);
  Name.consume_back("_c");
  bool StrideInBytes = Name == "MPI_Type_create_hvector";
  unsigned Numbers = Name == "MPI_Type_vector" || StrideInBytes ? 3
                     : Name == "MPI_Type_contiguous"            ? 1
                                                                : 0;
  if ((!Numbers && Name != "MPI_Type_dup") || Constructor.arg_size() != Numbers + 2)
    return {{}, Unsupported};
  int64_t Given[3] = {1, 1, 1};
  for (unsigned I = 0; I < Numbers; ++I) {
    std::optional<int64_t> Number = constantArgument(Constructor, I);
    if (!Number || (I < 2 && *Number < 0))
      return {{}, NotFromConstants};
    Given[I] = *Number;
  }
  DatatypeProof Old = prove(Constructor.getArgOperand(Numbers));
  if (!Old.Type)
    return {{}, Old.Obstacle == NotConstant ? NotFromConstants : Old.Obstacle};

  auto [Blocks, Length, Stride] = Given;
  std::optional<int64_t> BlockBytes = checkedMul<int64_t>(Length, int64_t(Old.Type->Size));
  std::optional<int64_t> Size = BlockBytes ? checkedMul(Blocks, *BlockBytes) : std::nullopt;
  if (!BlockBytes || !Size)
    return {{}, NotFromConstants};
  bool Gapless =
      Old.Type->Packed && (Blocks <= 1 || Stride == (StrideInBytes ? *BlockBytes : Length));
  return {Datatype{uint64_t(*Size), Gapless, Gapless, false, false}, {}};
}

DatatypeProof Prover::prove(const Value *Handle) {
  if (isa<Constant>(Handle))
    return {predefinedDatatype(Handle, M), UnknownPredefined};
  const auto *Read = dyn_cast<LoadInst>(Handle);
  const Value *Variable = Read ? Read->getPointerOperand() : nullptr;
  if (!isa_and_nonnull<AllocaInst, GlobalVariable>(Variable) || Depth == DeepestNesting)
    return {{}, NotConstant};
  auto HasEffect = [&](Effect Wanted) {
    return any_of(Variable->users(),
                  [&](const User *U) { return effectOn(Variable, U) == Wanted; });
  };
  if (!HasEffect(Effect::Builds))
    return {{}, NotConstant};
  const auto *Global = dyn_cast<GlobalVariable>(Variable);
  // After longjmp, control arrives by an edge that the graph does not show.
  if (HasEffect(Effect::Escape) || (Global && !Global->hasLocalLinkage()) ||
      Read->getFunction()->callsFunctionThatReturnsTwice())
    return {{}, Escapes};

  Origins Found = Global ? originsOfStatic(*Global) : originsOfLocal(*Read);
  if (!Found.Obstacle.empty() || Found.Constructors.empty())
    return {{}, Ambiguous};
  DatatypeProof Common;
  for (const CallBase *Constructor : Found.Constructors) {
    ++Depth;
    DatatypeProof This = built(*Constructor);
    --Depth;
    if (!This.Type)
      return This;
    if (Common.Type && Common.Type->Size != This.Type->Size)
      return {{}, Ambiguous};
    This.Type->Dense = This.Type->Packed &= !Common.Type || Common.Type->Packed;
    This.Type->Committed = Found.AlwaysCommitted;
    Common = This;
  }
  return Common;
}

} // namespace

DatatypeProof proveDatatype(const Value *Handle, const Module &M) {
  return Prover(M).prove(Handle);
}

} // namespace secmpi

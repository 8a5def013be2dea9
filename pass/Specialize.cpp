#include "Calls.h"
#include "Datatypes.h"
#include "Plans.h"
#include "Rewrite.h"

#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstring>

using namespace llvm;

#define SECMPI_QUOTE(text) #text
#define SECMPI_QUOTE_EXPANDED(text) SECMPI_QUOTE(text)

namespace secmpi {
namespace {

constexpr const char *RemarkGroup = "secmpi";
constexpr StringLiteral SmallPrefix = SECMPI_QUOTE_EXPANDED(SECMPI_SITE_ENTRY(small, ));
constexpr StringLiteral SizedPrefix = SECMPI_QUOTE_EXPANDED(SECMPI_SITE_ENTRY(sized, ));

/// Marks a call that was specialised for a bound. After link-time inlining it may have a size.
constexpr StringLiteral BoundedAttribute = "secmpi-bounded";

/// A sealed call that is still generic, or is specialised only for a bound.
struct Site {
  CallBase *Instruction;
  const Call *Row;
  bool HasBound;

  StringRef attribute(StringRef Name) const {
    return Instruction->getAttributes().getFnAttr(Name).getValueAsString();
  }
};

/// What is proved of a site. It stays generic if there is an obstacle.
struct Verdict {
  std::string Obstacle;
  secmpi_site_facts Facts{};
  bool Small = false;

  uint64_t bytes() const {
    return Facts.count * Facts.element;
  }
  bool isBounded() const {
    return Facts.flags & SECMPI_SITE_BOUNDED;
  }
};

Verdict generic(const Twine &Obstacle) {
  return {Obstacle.str()};
}

bool hasSmallEntry(const Call &Row, const Datatype &Type) {
#define SECMPI_MATCH(call, needs_predefined)                                                       \
  if (Row.Name == "MPI_" #call)                                                                    \
    return Type.Predefined || !(needs_predefined);
  SECMPI_SITE_SMALL_CALLS(SECMPI_MATCH)
#undef SECMPI_MATCH
  return false;
}

/// Only a sender chooses a plan.
bool sendsMessages(const Call &Row) {
  return !Row.Name.starts_with("MPI_File_") &&
         (!Row.Name.contains_insensitive("recv") || Row.Name.contains_insensitive("sendrecv"));
}

ConstantRange countRange(Use &Count, FunctionAnalysisManager &Analyses) {
  if (const auto *Constant = dyn_cast<ConstantInt>(Count))
    return {Constant->getValue()};
  Function &Caller = *cast<Instruction>(Count.getUser())->getFunction();
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(Caller);
  return Analyses.getResult<LazyValueAnalysis>(Caller)
      .getConstantRangeAtUse(Count, /*UndefAllowed=*/false)
      .intersectWith(Evolution.getSignedRange(Evolution.getSCEV(Count)), ConstantRange::Signed);
}

Verdict proveSize(const Site &S, FunctionAnalysisManager &Analyses) {
  CallBase &Instruction = *S.Instruction;
  DatatypeProof Proof =
      proveDatatype(Instruction.getArgOperand(S.Row->TypeAt), *Instruction.getModule());
  if (!Proof.Type)
    return generic("its datatype " + Proof.Obstacle);
  const Datatype &Type = *Proof.Type;

  ConstantRange Range = countRange(Instruction.getArgOperandUse(S.Row->CountAt), Analyses);
  int64_t Most = Range.getSignedMax().getSExtValue();
  if (Range.isEmptySet() || Most < 0)
    return generic("its count is negative");
  std::optional<int64_t> Bytes = checkedMul(Most, static_cast<int64_t>(Type.Size));
  bool Fits = Bytes && *Bytes <= SECMPI_SITE_SMALL_MAX;
  if (!Range.isSingleElement() && (!Fits || !Type.Size))
    return generic("its count is not a constant, and not proved to be small");
  if (!Bytes)
    return generic("its size overflows");

  Verdict Result;
  Result.Facts.count = Most;
  Result.Facts.element = Type.Size;
  Result.Facts.flags = (Range.isSingleElement() ? 0 : SECMPI_SITE_BOUNDED) |
                       (Type.Predefined ? 0 : SECMPI_SITE_DERIVED);
  Result.Small = Fits && Type.Committed && (Type.Packed || (Type.Dense && Most <= 1)) &&
                 hasSmallEntry(*S.Row, Type);
  return Result;
}

Verdict judge(const Site &S, FunctionAnalysisManager &Analyses, const Options &Chosen) {
  const CallBase &Instruction = *S.Instruction;
  // A call that was indirect when its function was renamed has no attributes.
  std::optional<Mode> Recorded = parseMode(S.attribute(attribute::Specialize));
  Mode Wanted = Recorded.value_or(Chosen.Specialize);
  StringRef Profile = Recorded ? S.attribute(attribute::Profile) : StringRef(Chosen.Profile);
  if (Wanted == Mode::Off)
    return generic("specialisation is off");
  if (!S.Row->hasOneSize())
    return generic("it does not have exactly one count and one datatype");
  if (Instruction.isMustTailCall())
    return generic("a musttail call cannot take another argument");
  if (!Instruction.getCalledFunction() || Instruction.getFunctionType()->isVarArg() ||
      Instruction.arg_size() <= static_cast<unsigned>(S.Row->TypeAt) ||
      !Instruction.getArgOperand(S.Row->CountAt)->getType()->isIntegerTy())
    return generic("it is not called with MPI's prototype");

  Verdict Result = proveSize(S, Analyses);
  if (Wanted == Mode::Static)
    Result.Facts.flags |= SECMPI_SITE_STATIC;
  if (Result.bytes() > SECMPI_SITE_SMALL_MAX && sendsMessages(*S.Row)) {
    if (std::string Problem = profileProblem(Profile); !Problem.empty()) {
      Instruction.getContext().emitError("secmpi: " + Problem);
      return generic(Problem);
    }
    choosePlans(Profile, Result.bytes(), Result.Facts);
  }
  return Result;
}

void describePlan(OptimizationRemark &Remark, StringRef Link, const secmpi_site_plan &Plan) {
  Remark << "; plan " << ore::NV("Link", Link) << ": chunk " << ore::NV("Chunk", Plan.chunk)
         << ", chunks " << ore::NV("Chunks", Plan.chunks) << ", tail " << ore::NV("Tail", Plan.tail)
         << ", threads " << ore::NV("Threads", Plan.threads);
}

void explain(const Site &S, const Verdict &V) {
  LLVMContext &Context = S.Instruction->getContext();
  if (!OptimizationRemarkEmitter::allowExtraAnalysis(Context, RemarkGroup))
    return;
  OptimizationRemarkEmitter Remarks(S.Instruction->getFunction());
  ore::NV Name("Call", S.Row->Name);
  if (!V.Obstacle.empty()) {
    // The C++ bindings only forward their arguments, and are compiled whether used or not.
    StringRef Caller = S.Instruction->getFunction()->getName();
    if (Caller.starts_with("_ZN3MPI") || Caller.starts_with("_ZNK3MPI"))
      return;
    OptimizationRemarkMissed Remark(RemarkGroup, "Generic", S.Instruction);
    Remark << "secmpi: " << Name << " stays generic: " << ore::NV("Reason", V.Obstacle);
    return Remarks.emit(Remark);
  }
  OptimizationRemark Remark(RemarkGroup, V.isBounded() ? "Bounded" : "Sized", S.Instruction);
  Remark << "secmpi: " << Name << " specialised for " << (V.isBounded() ? "at most " : "")
         << ore::NV("Bytes", V.bytes()) << " bytes";
  if (V.Facts.plans[SECMPI_SITE_BETWEEN_HOSTS].chunk) {
    describePlan(Remark, "between hosts", V.Facts.plans[SECMPI_SITE_BETWEEN_HOSTS]);
    describePlan(Remark, "within a host", V.Facts.plans[SECMPI_SITE_WITHIN_HOST]);
  } else if (V.Small) {
    Remark << "; plan: one record, " << ore::NV("Entry", "small") << " entry";
  } else {
    Remark << "; no plan, " << ore::NV("Entry", "sized") << " entry";
  }
  Remarks.emit(Remark);
}

class Emitter {
public:
  explicit Emitter(Module &M) : M(M) {}

  void redirect(const Site &S, const Verdict &V);

private:
  Constant *fileName(StringRef Name);
  GlobalVariable *describe(const Site &S, secmpi_site_facts Facts);

  Module &M;
  StringMap<GlobalVariable *> FileNames;
};

Constant *Emitter::fileName(StringRef Name) {
  GlobalVariable *&Text = FileNames[Name];
  if (!Text) {
    Constant *Bytes = ConstantDataArray::getString(M.getContext(), Name);
    Text = new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage,
                              Bytes, "secmpi.file");
    Text->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  }
  return Text;
}

/// Emits a secmpi_site.
GlobalVariable *Emitter::describe(const Site &S, secmpi_site_facts Facts) {
  static_assert(offsetof(secmpi_site, file) == sizeof(void *) &&
                offsetof(secmpi_site, facts) == 2 * sizeof(void *));
  auto [File, Line] = S.attribute(attribute::Place).rsplit(':');
  Line.getAsInteger(10, Facts.line);
  uint64_t Words[sizeof Facts / sizeof(uint64_t)];
  std::memcpy(Words, &Facts, sizeof Facts);
  Constant *Fields =
      ConstantStruct::getAnon({ConstantPointerNull::get(PointerType::getUnqual(M.getContext())),
                               fileName(File), ConstantDataArray::get(M.getContext(), Words)});
  auto *Description = new GlobalVariable(M, Fields->getType(), /*isConstant=*/false,
                                         GlobalValue::PrivateLinkage, Fields, "secmpi.site");
  Description->setAlignment(Align(alignof(secmpi_site)));
  return Description;
}

void Emitter::redirect(const Site &S, const Verdict &V) {
  CallBase &Old = *S.Instruction;
  SmallVector<Value *> Arguments(Old.args());
  if (S.HasBound)
    Arguments.pop_back();
  Arguments.push_back(describe(S, V.Facts));
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  StringRef Call = S.Row->Entry.substr(std::strlen("secmpi_"));
  FunctionCallee Entry = M.getOrInsertFunction(((V.Small ? SmallPrefix : SizedPrefix) + Call).str(),
                                               FunctionType::get(Old.getType(), Types, false),
                                               Old.getCalledFunction()->getAttributes());

  SmallVector<OperandBundleDef> Bundles;
  Old.getOperandBundlesAsDefs(Bundles);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    New = InvokeInst::Create(Entry, Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments,
                             Bundles);
  else
    New = CallInst::Create(Entry, Arguments, Bundles);
  New->insertInto(Old.getParent(), Old.getIterator());
  New->setAttributes(Old.getAttributes().removeFnAttribute(M.getContext(), BoundedAttribute));
  if (V.isBounded())
    New->addFnAttr(Attribute::get(M.getContext(), BoundedAttribute, S.Row->Name));
  New->copyMetadata(Old);
  New->takeName(&Old);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// In the order of the source, so that remarks are too.
SmallVector<Site> findSites(Module &M) {
  DenseMap<const Value *, const Call *> Callees; // a specialised entry has no row
  DenseSet<const Function *> Callers;
  for (const Function &Callee : M) {
    if (!Callee.getName().starts_with("secmpi_"))
      continue;
    const Call *Row = findRenamedCall(Callee.getName());
    if (Row && Row->Class != CallClass::Sealed)
      continue;
    Callees[&Callee] = Row;
    for (const User *U : Callee.users())
      if (const auto *Instruction = dyn_cast<CallBase>(U))
        Callers.insert(Instruction->getFunction());
  }
  SmallVector<Site> Sites;
  for (Function &Caller : M) {
    if (!Callers.contains(&Caller) || Caller.hasAvailableExternallyLinkage())
      continue;
    for (BasicBlock &Block : Caller)
      for (Instruction &I : Block) {
        auto *Instruction = dyn_cast<CallBase>(&I);
        if (!Instruction || !Callees.contains(Instruction->getCalledOperand()))
          continue;
        Site S{Instruction, Callees[Instruction->getCalledOperand()], false};
        if (!S.Row)
          S = {Instruction, findCall(S.attribute(BoundedAttribute)), true};
        if (S.Row)
          Sites.push_back(S);
      }
  }
  return Sites;
}

} // namespace

bool specializeCalls(Module &M, FunctionAnalysisManager &Analyses, const Options &Chosen) {
  // Every site is judged before any is changed, which keeps the analyses valid.
  SmallVector<std::pair<Site, Verdict>, 0> Proved;
  for (const Site &S : findSites(M)) {
    Verdict V = judge(S, Analyses, Chosen);
    if (S.HasBound && (V.isBounded() || !V.Obstacle.empty()))
      continue;
    explain(S, V);
    if (V.Obstacle.empty())
      Proved.emplace_back(S, V);
  }
  Emitter Output(M);
  for (const auto &[S, V] : Proved)
    Output.redirect(S, V);
  return !Proved.empty();
}

} // namespace secmpi

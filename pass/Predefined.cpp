#include "Datatypes.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace secmpi {
namespace {

std::optional<Datatype> scalar(uint64_t Size) {
  if (!Size)
    return std::nullopt;
  return Datatype{Size, true, true, true, true};
}

/// A value and an int, as MPI_MINLOC takes them.
template <typename T> Datatype pair() {
  struct Pair {
    T Value;
    int Index;
  };
  uint64_t Size = sizeof(T) + sizeof(int);
  return Datatype{Size, offsetof(Pair, Index) == sizeof(T), Size == sizeof(Pair), true, true};
}

/// Fortran's unsized types are absent: their sizes depend on how the library was built.
uint64_t openMPIScalarSize(StringRef Name) {
  auto Is = [Name](std::initializer_list<StringRef> Names) { return is_contained(Names, Name); };
  if (Is({"char", "signed_char", "unsigned_char", "byte", "packed", "int8_t", "uint8_t", "c_bool",
          "cxx_bool", "character", "integer1", "logical1"}))
    return 1;
  if (Is({"short", "unsigned_short", "int16_t", "uint16_t", "integer2", "logical2"}))
    return 2;
  if (Is({"int", "unsigned", "float", "int32_t", "uint32_t", "integer4", "logical4", "real4"}))
    return 4;
  if (Is({"double", "long_long_int", "unsigned_long_long", "int64_t", "uint64_t", "2int", "offset",
          "count", "c_complex", "c_float_complex", "cxx_cplex", "integer8", "logical8", "real8",
          "complex8"}))
    return 8;
  if (Is({"c_double_complex", "cxx_dblcplex", "complex16"}))
    return 16;
  if (Is({"long", "unsigned_long", "aint"}))
    return sizeof(long);
  if (Is({"c_long_double_complex", "cxx_ldblcplex"}))
    return 2 * sizeof(long double);
  return Name == "long_double" ? sizeof(long double) : Name == "wchar" ? sizeof(wchar_t) : 0;
}

std::optional<Datatype> openMPIDatatype(StringRef Name) {
  if (!Name.consume_front("ompi_mpi_"))
    return std::nullopt;
  return StringSwitch<std::optional<Datatype>>(Name)
      .Case("float_int", pair<float>())
      .Case("double_int", pair<double>())
      .Case("long_int", pair<long>())
      .Case("short_int", pair<short>())
      .Case("longdbl_int", pair<long double>())
      .Default(scalar(openMPIScalarSize(Name)));
}

std::optional<Datatype> mpichDatatype(uint64_t Handle) {
  constexpr uint64_t Builtin = 0x4c00; // the handle's third byte is then the size
  constexpr uint64_t FirstPair = 0x8c000000;
  const Datatype Pairs[] = {pair<float>(), pair<double>(), pair<long>(), pair<short>(),
                            pair<long double>()};
  if (Handle - FirstPair < std::size(Pairs))
    return Pairs[Handle - FirstPair];
  return scalar(Handle >> 16 == Builtin ? (Handle >> 8) & 0xff : 0);
}

/// The sizes above are this machine's.
bool targetsHost(const Module &M) {
  static const Triple::ArchType Host = Triple(sys::getProcessTriple()).getArch();
  Triple::ArchType Target = Triple(M.getTargetTriple()).getArch();
  return (Target == Host || Target == Triple::UnknownArch) &&
         M.getDataLayout().getPointerSize() == sizeof(void *);
}

} // namespace

std::optional<Datatype> predefinedDatatype(const Value *Handle, const Module &M) {
  if (!targetsHost(M))
    return std::nullopt;
  if (const auto *Global = dyn_cast<GlobalVariable>(Handle))
    return openMPIDatatype(Global->getName());
  const auto *Integer = dyn_cast<ConstantInt>(Handle);
  if (Integer && Integer->getBitWidth() == 32)
    return mpichDatatype(Integer->getZExtValue());
  return std::nullopt;
}

} // namespace secmpi

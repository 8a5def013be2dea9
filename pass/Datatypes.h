// What an MPI_Datatype value is proved to describe.
#ifndef SECMPI_PASS_DATATYPES_H
#define SECMPI_PASS_DATATYPES_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace secmpi {

struct Datatype {
  uint64_t Size = 0;
  bool Dense = false;  // one element is `Size` adjacent bytes, in order, at the buffer's address
  bool Packed = false; // so are any number of elements
  bool Predefined = false;
  bool Committed = false; // wherever the value is read
};

/// Either the type, or why it is not known: a phrase that follows "its datatype".
struct DatatypeProof {
  std::optional<Datatype> Type;
  llvm::StringRef Obstacle;
};

DatatypeProof proveDatatype(const llvm::Value *Handle, const llvm::Module &M);

/// Knows Open MPI's handles, which are addresses of globals, and MPICH's, which are integers.
std::optional<Datatype> predefinedDatatype(const llvm::Value *Handle, const llvm::Module &M);

} // namespace secmpi

#endif

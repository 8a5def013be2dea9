// The two transformations. Each may run any number of times, and returns whether it changed M.
#ifndef SECMPI_PASS_REWRITE_H
#define SECMPI_PASS_REWRITE_H

#include "Options.h"

#include "llvm/IR/PassManager.h"

namespace secmpi {

/// Attributes that renaming puts on each sealed call. They follow the call through inlining and
/// into the linker, where there is neither source text nor a command line to ask.
namespace attribute {
constexpr llvm::StringLiteral Place = "secmpi-place";
constexpr llvm::StringLiteral Specialize = "secmpi-specialize";
constexpr llvm::StringLiteral Profile = "secmpi-profile";
} // namespace attribute

/// Turns every use of a sealed or tracked MPI function into a use of the runtime's name for it.
bool renameCalls(llvm::Module &M, const Options &Chosen);

/// Sends each renamed call whose size is proved to an entry for that size.
bool specializeCalls(llvm::Module &M, llvm::FunctionAnalysisManager &Analyses,
                     const Options &Chosen);

} // namespace secmpi

#endif

// Where the passes run.
#ifndef SECMPI_PASS_PIPELINE_H
#define SECMPI_PASS_PIPELINE_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace secmpi {

/// Renames at the start of every default pipeline and specialises at its end.
void addPasses(llvm::PassBuilder &Builder);

} // namespace secmpi

#endif

// Comments of the form `secmpi-accept(RULE): reason`.
#ifndef SECMPI_PASS_FRONTEND_MARKERS_H
#define SECMPI_PASS_FRONTEND_MARKERS_H

#include "frontend/Findings.h"

#include <vector>

namespace clang {
class LangOptions;
} // namespace clang

namespace secmpi {

/// Gives each finding the reason of the marker on its line or the line above, and adds a finding
/// for each malformed marker. Preprocessed input has lost its comments, so with `Preprocessed` the
/// markers come from the files that its line directives name.
void applyMarkers(std::vector<Finding> &Findings, clang::SourceManager &Sources,
                  const clang::LangOptions &Language, bool Preprocessed);

} // namespace secmpi

#endif

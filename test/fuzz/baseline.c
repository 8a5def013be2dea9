// A baseline gives whole entries or an error.
#include "check/baseline.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  secmpi_baseline baseline;
  if (secmpi_baseline_parse(&baseline, (const char *)data, size, "input").error)
    return 0;
  for (size_t i = 0; i < baseline.count; i++)
    REQUIRE(baseline.entries[i].file && baseline.entries[i].name && baseline.entries[i].count);
  secmpi_baseline_free(&baseline);
  return 0;
}

/* libFuzzer's entry point. FUZZ_TARGET in the environment names the parser. */
#include <stdlib.h>

#include "../targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { /* NOLINT: libFuzzer's name */
  const char *target = getenv("FUZZ_TARGET");
  (void)fuzz_parse(target ? target : "options", bytes, size);
  return 0;
}

/* Each of our parsers, behind one kind of entry point. libFuzzer and the seeded test share them. */
#ifndef SKW_TESTS_FUZZ_TARGETS_H
#define SKW_TESTS_FUZZ_TARGETS_H

#include "skyweft/types.h"

/* Parses the bytes as "uvfits", "sources", "layouts", "options", "settings", "aterms" or "regions".
 * It aborts if a refusal gives no cause, or if what was accepted breaks a promise of the parser's
 * header. */
skw_status fuzz_parse(const char *target, const uint8_t *bytes, size_t size);

#endif

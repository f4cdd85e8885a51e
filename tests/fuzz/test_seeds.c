/* The fuzzers' seeds, and seeded damage to them. The sanitizers' run is the one that counts. */
#include <glob.h>

#include "simulate/simulate.h"
#include "support/support.h"
#include "targets.h"

enum { ROUNDS = 400 };

/* Changes a byte, overwrites a word, repeats a stretch, or cuts the end off. */
static size_t damage(skw_random *random, char *bytes, size_t size) {
  static const char *const words[] = {"-1", "0", "9999999999", "1e308", "nan", "\"",
                                      "'",  "[", ",",          "\n",    " ",   "="};
  const size_t at = skw_random_below(random, size), from = skw_random_below(random, size),
               kind = skw_random_below(random, 8);
  const char *word = words[skw_random_below(random, sizeof words / sizeof *words)];
  if (kind == 0)
    return at + 1;
  if (kind < 3)
    bytes[at] = (char)skw_random_below(random, 256);
  else if (kind < 5)
    memmove(bytes + at, bytes + from,
            skw_random_below(random, size - (at > from ? at : from)) % 81);
  else
    for (size_t i = 0; word[i] && at + i < size; i++)
      bytes[at + i] = word[i];
  return size;
}

static void replay(const char *target, const char *pattern) {
  glob_t found;
  cr_assert_eq(glob(pattern, 0, NULL, &found), 0, "no %s", pattern);
  skw_random random = {1};
  for (size_t i = 0; i < found.gl_pathc; i++) {
    size_t size = 0, refused = 0;
    const char *seed = test_read_file(found.gl_pathv[i], &size);
    char *bytes = test_allocate(size, 1);
    ASSERT_OK(fuzz_parse(target, (const uint8_t *)seed, size));
    for (int round = 0; round < ROUNDS; round++) {
      size_t length = size;
      memcpy(bytes, seed, size);
      for (int times = 0; times <= round % 4; times++)
        length = damage(&random, bytes, length);
      refused += fuzz_parse(target, (const uint8_t *)bytes, length) != SKW_OK;
    }
    cr_assert(refused > 0 && refused < ROUNDS, "%s: %zu refused", found.gl_pathv[i], refused);
  }
  globfree(&found);
}

Test(seeds, damaged_text_is_read_or_refused) {
  const char *const targets[] = {"sources", "layouts", "options", "settings", "aterms", "regions"};
  for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
    replay(targets[i], test_format("%s/tests/fuzz/seeds/%s/*", SKW_SOURCE_DIR, targets[i]));
}

Test(seeds, damaged_uvfits_is_read_or_refused) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.layout = SKW_SOURCE_DIR "/tests/fuzz/seeds/layouts/local.csv";
  simulation.times = simulation.channels = simulation.windows = 2;
  simulation.drift = 1;
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), &simulation, &(skw_sky){0},
                         test_path("a.uvfits")));
  replay("uvfits", test_path("a.uvfits"));
}

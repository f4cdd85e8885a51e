#include "vis/unit.h"

#include <string.h>
#include <strings.h>

#include "skyweft/reader.h"

/* A capital M is left out: "MJY" is what writers make of mJy when they put it in capitals. */
static const struct {
  const char *text;
  double factor;
} prefixes[] = {{"", 1},         {"m", 1e-3}, {"milli", 1e-3}, {"u", 1e-6}, {"U", 1e-6},
                {"micro", 1e-6}, {"µ", 1e-6}, {"μ", 1e-6},     {"k", 1e3},  {"K", 1e3}};

static const struct {
  const char *text;
  skw_sample_unit unit;
} names[] = {{"jy", {SKW_UNIT_FLUX, 1}},
             {"jy/beam", {SKW_UNIT_FLUX, 1}},
             {"jansky", {SKW_UNIT_FLUX, 1}},
             {"janskys", {SKW_UNIT_FLUX, 1}},
             {"sfu", {SKW_UNIT_FLUX, 1e4}},
             {"kstr", {SKW_UNIT_KELVIN_STERADIAN, 1}},
             {"ksr", {SKW_UNIT_KELVIN_STERADIAN, 1}}};

skw_sample_unit skw_unit_parse(const char *text) {
  char packed[SKW_NAME_SIZE] = "";
  for (size_t length = 0; *text && length + 1 < sizeof packed; text++)
    if (!strchr(" \t.*", *text))
      packed[length++] = *text;
  if (!packed[0])
    return (skw_sample_unit){SKW_UNIT_FLUX, 1};
  if (strncasecmp(packed, "uncalib", strlen("uncalib")) == 0)
    return (skw_sample_unit){SKW_UNIT_UNCALIBRATED, 1};
  for (size_t p = 0; p < sizeof prefixes / sizeof *prefixes; p++) {
    const size_t length = strlen(prefixes[p].text);
    if (strncmp(packed, prefixes[p].text, length) != 0)
      continue;
    for (size_t n = 0; n < sizeof names / sizeof *names; n++)
      if (strcasecmp(packed + length, names[n].text) == 0)
        return (skw_sample_unit){names[n].unit.kind, prefixes[p].factor * names[n].unit.factor};
  }
  return (skw_sample_unit){SKW_UNIT_OTHER, 1};
}

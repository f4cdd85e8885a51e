/* The value of -selfcal, such as p:60s,p:30s,ap:inf. */
#include <ctype.h>
#include <math.h>

#include "flags/job_flags.h"
#include "io/lines.h"

static char *trimmed(char *text) {
  text += strspn(text, " \t");
  for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);)
    *--end = 0;
  return text;
}

static bool read_round(char *text, skw_selfcal_round *round) {
  char *colon = strchr(text, ':');
  if (!colon)
    return false;
  *colon = 0;
  const char *kind = trimmed(text), *interval = trimmed(colon + 1);
  *round = (skw_selfcal_round){strcasecmp(kind, "ap") == 0,
                               strcasecmp(interval, "inf") == 0 ? INFINITY : 0};
  return skw_is_one_of(kind, "p ap") &&
         (skw_is_one_of(interval, "inf int") ||
          (skw_parse_quantity(interval, SKW_OPTION_DURATION, &round->seconds) == SKW_OK &&
           round->seconds > 0));
}

skw_status skw_read_rounds(skw_words *words, void *field) {
  skw_selfcal_settings *selfcal = field;
  const char *at = skw_words_take(words);
  selfcal->round_count = 0;
  do {
    if (selfcal->round_count == SKW_MOST_ROUNDS)
      return skw_fail(SKW_ERROR_ARGUMENT, "there may be %d rounds at most", SKW_MOST_ROUNDS);
    char text[64];
    const int length = (int)strcspn(at, ",");
    if (snprintf(text, sizeof text, "%.*s", length, at) >= (int)sizeof text ||
        !read_round(text, &selfcal->rounds[selfcal->round_count++]))
      return skw_fail(SKW_ERROR_ARGUMENT,
                      "'%.*s' is not a round such as p:30s, ap:5min, p:int or ap:inf", length, at);
    at += length;
  } while (*at++ == ',');
  return SKW_OK;
}

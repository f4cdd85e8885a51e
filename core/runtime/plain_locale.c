#include "runtime/plain_locale.h"

#include <pthread.h>
#include <stdlib.h>

static locale_t plain;

/* If this fails, uselocale gets zero and changes nothing. glibc has the C locale ready-made. */
static void make_plain(void) {
  plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t skw_plain_locale_enter(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, make_plain);
  return uselocale(plain);
}

void skw_plain_locale_leave(locale_t before) {
  uselocale(before);
}

double skw_plain_strtod(const char *text, char **end) {
  locale_t before = skw_plain_locale_enter();
  const double number = strtod(text, end);
  skw_plain_locale_leave(before);
  return number;
}

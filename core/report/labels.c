#include "report/labels.h"

#include <stdio.h>

#include "math/units.h"

/* `value` is in the first unit, and steps[i] of unit i make one of the next. */
static skw_label in_best_unit(double value, const char *const *units, const double *steps,
                              int count) {
  int unit = value == 0 ? count - 1 : 0;
  while (unit + 1 < count && fabs(value) >= steps[unit])
    value /= steps[unit++];
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "%.4g %s", value, units[unit]);
  return label;
}

skw_label skw_angle_label(double radians) {
  return in_best_unit(skw_degrees(radians) * 3.6e9, (const char *[]){"uas", "mas", "asec", "deg"},
                      (const double[]){1e3, 1e3, 3600}, 4);
}

skw_label skw_flux_label(double jansky) {
  return in_best_unit(jansky * 1e6, (const char *[]){"uJy", "mJy", "Jy"},
                      (const double[]){1e3, 1e3}, 3);
}

skw_label skw_frequency_label(double hertz) {
  return in_best_unit(hertz, (const char *[]){"Hz", "kHz", "MHz", "GHz"},
                      (const double[]){1e3, 1e3, 1e3}, 4);
}

skw_label skw_decimal_label(int places, double value) {
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "%.*f", places, value);
  return label;
}

skw_label skw_count_label(uint64_t count) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%llu", (unsigned long long)count);
  skw_label label = {""};
  for (int i = 0, at = 0; i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0)
      label.text[at++] = ',';
    label.text[at++] = digits[i];
  }
  return label;
}

skw_label skw_weighting_label(const skw_weighting *weighting) {
  skw_label label;
  if (weighting->scheme == SKW_WEIGHT_BRIGGS)
    (void)snprintf(label.text, sizeof label.text, "Briggs'(%g)", weighting->robustness);
  else
    label =
        weighting->scheme == SKW_WEIGHT_NATURAL ? (skw_label){"natural"} : (skw_label){"uniform"};
  return label;
}

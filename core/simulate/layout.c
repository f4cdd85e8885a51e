/* The built-in arrays. They are drawn from fixed seeds, in the style of real telescopes. */
#include "simulate/layout.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "effects/beams/airy.h"
#include "math/random.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"

static void add(skw_layout *layout, double east, double north, double up) {
  skw_station *station = &layout->stations[layout->count++];
  *station = (skw_station){.position = {east, north, up}};
  (void)snprintf(station->name, sizeof station->name, "A%zu", layout->count - 1);
}

/* Radii rise by a constant ratio, and bearings by about the golden angle. */
static void add_spiral(skw_layout *layout, skw_random *random, int count, double inner,
                       double outer) {
  for (int i = 0; i < count; i++) {
    const double radius = inner * pow(outer / inner, (double)i / (count - 1));
    const double bearing = 2.39996 * i + skw_random_uniform(random, -0.3, 0.3);
    add(layout, radius * sin(bearing), radius * cos(bearing),
        skw_random_normal(random) * radius / 500);
  }
}

static void add_cloud(skw_layout *layout, skw_random *random, int count, double spread) {
  for (int i = 0; i < count; i++) {
    const double east = spread * skw_random_normal(random);
    const double north = spread * skw_random_normal(random);
    add(layout, east, north, 3 * skw_random_normal(random));
  }
}

static void make_small(skw_layout *layout, skw_random *random) {
  add_spiral(layout, random, 24, 40, 550);
}

static void make_t_array(skw_layout *layout, skw_random *random) {
  for (int i = 0; i < 47; i++)
    add(layout, 5.75 * round(1.5 * (i - 23)), 0, 0);
  for (int i = 0; i < 35; i++)
    add(layout, 5, 9 + 8.65 * round(1.47 * i), 0);
  add_spiral(layout, random, 14, 600, 1400);
}

static void make_dense_core(skw_layout *layout, skw_random *random) {
  add_spiral(layout, random, 50, 12, 55);
  add_spiral(layout, random, 62, 60, 750);
  add_spiral(layout, random, 16, 1100, 1500);
}

static void make_core_and_halo(skw_layout *layout, skw_random *random) {
  add_cloud(layout, random, 44, 300);
  add_cloud(layout, random, 20, 1700);
}

static const struct {
  const char *name, *telescope;
  double latitude, longitude, dish;
  void (*make)(skw_layout *layout, skw_random *random);
} arrays[] = {{"small", "SIM", 34.08, -107.62, 12, make_small},
              {"dsa", "DSA_110", 37.2334, -118.2834, SKW_DSA_DISH, make_t_array},
              {"low", "SIM_LOW", -26.7033, 116.6708, 4, make_dense_core},
              {"mid", "SIM_MID", -30.7110, 21.4439, 13.5, make_core_and_halo}};

skw_status skw_layout_load(const char *name, skw_layout **layout) {
  size_t choice = 0;
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    choice = strcmp(name, arrays[i].name) == 0 ? i : choice;
  const int built_in = strcmp(name, arrays[choice].name) == 0;
  *layout = NULL;
  if (!built_in && access(name, F_OK) != 0)
    return skw_fail(SKW_ERROR_INPUT, "the layout '%s' is not small, dsa, low, mid or a file", name);
  skw_layout *made = skw_allocate(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->telescope = arrays[choice].telescope;
  made->latitude = arrays[choice].latitude * SKW_DEGREE;
  made->longitude = arrays[choice].longitude * SKW_DEGREE;
  made->dish = arrays[choice].dish;
  made->count = 0;
  if (built_in)
    arrays[choice].make(made, &(skw_random){choice + 1});
  const skw_status status = built_in ? SKW_OK : skw_layout_read(name, made);
  if (status == SKW_OK)
    *layout = made;
  else
    skw_release(made);
  return status;
}

void skw_site_frame(double latitude, double longitude, double origin[3], double axes[3][3]) {
  const double eccentricity_squared = 6.69437999014e-3;
  const double north = sin(latitude), out = cos(latitude), x = cos(longitude), y = sin(longitude);
  const double radius = 6378137 / sqrt(1 - eccentricity_squared * north * north);
  const double frame[3][3] = {{-y, x, 0}, {-north * x, -north * y, out}, {out * x, out * y, north}};
  memcpy(axes, frame, sizeof frame);
  origin[0] = radius * out * x;
  origin[1] = radius * out * y;
  origin[2] = radius * (1 - eccentricity_squared) * north;
}

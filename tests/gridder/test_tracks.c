/* Compression along time never breaks the tolerance, whatever the rows are. */
#include "gridding/tracks.h"
#include "math/coordinates.h"
#include "operator/nodes.h"
#include "support/support.h"

enum {
  STATIONS = 20,
  BASELINES = STATIONS * (STATIONS - 1) / 2,
  MOST_CHANNELS = 11,
  STEPS_A_SCAN = 300
};

static const skw_geometry geometry = {sizeof geometry, 512, 384, 4e-4, 4e-4, 0.02, -0.01};
static const double earth_rate = 7.292e-5;

typedef struct observed {
  skw_random random;
  size_t count;
  double *uvw, *times, wavenumbers[MOST_CHANNELS];
  int32_t *stations;
  skw_block blocks[2]; /* the earlier rows and the later */
  skw_coordinates coordinates;
  float *weights;
} observed;

static void place_row(const double baseline[3], double time, double uvw[3]) {
  const double angle = 0.4 + earth_rate * (time - 5e9), dec = -0.6;
  const double out = cos(angle) * baseline[0] - sin(angle) * baseline[1];
  uvw[0] = sin(angle) * baseline[0] + cos(angle) * baseline[1];
  uvw[1] = cos(dec) * baseline[2] - sin(dec) * out;
  uvw[2] = sin(dec) * baseline[2] + cos(dec) * out;
}

static observed *observe(size_t steps, double seconds, size_t channels) {
  observed *o = test_allocate(1, sizeof *o);
  const size_t rows = steps * BASELINES, early = rows / 3;
  *o = (observed){{7},
                  .count = rows * channels,
                  .uvw = test_allocate(rows, 3 * sizeof(double)),
                  .times = test_allocate(rows, sizeof(double)),
                  .stations = test_allocate(rows, 2 * sizeof(int32_t)),
                  .weights = test_allocate(rows * channels, sizeof(float))};
  double places[STATIONS][3];
  for (int i = 0; i < 3 * STATIONS; i++)
    places[i / 3][i % 3] = skw_random_uniform(&o->random, -1, 1) * 20 * (1 + i / 3.0);
  for (size_t step = 0, r = 0; step < steps; step++)
    for (int32_t a = 0; a < STATIONS; a++)
      for (int32_t b = a + 1; b < STATIONS; b++, r++) {
        o->times[r] = 5e9 + seconds * (double)step + (step < STEPS_A_SCAN ? 0 : 3000);
        o->stations[2 * r] = a;
        o->stations[2 * r + 1] = b;
        place_row((double[]){places[b][0] - places[a][0], places[b][1] - places[a][1],
                             places[b][2] - places[a][2]},
                  o->times[r], o->uvw + 3 * r);
      }
  for (size_t c = 0; c < channels; c++)
    o->wavenumbers[c] = 0.6 - 0.01 * (double)c;
  for (size_t i = 0; i < o->count; i++)
    o->weights[i] = (float)skw_random_uniform(&o->random, 0.5, 1.5);
  /* The later rows come first, so that they have to be sorted. */
  o->blocks[0] = (skw_block){
      rows - early,    channels, o->uvw + 3 * early, o->wavenumbers, o->stations + 2 * early,
      o->times + early};
  o->blocks[1] = (skw_block){early, channels, o->uvw, o->wavenumbers, o->stations, o->times};
  o->coordinates = (skw_coordinates){sizeof o->coordinates, 2, o->blocks};
  return o;
}

/* Of images of noise at the corners, relative to the noise. */
static double image_error(observed *o, const skw_tracks *tracks) {
  const skw_coordinates *nodes = skw_tracks_nodes(tracks);
  skw_complex *values = test_allocate(o->count, sizeof *values),
              *fewer = test_allocate(o->count, sizeof *fewer);
  float *weights = test_allocate(o->count, sizeof *weights);
  double power = 0, worst = 0;
  for (size_t i = 0; i < o->count; i++) {
    values[i] = (skw_complex){o->weights[i] * (float)skw_random_uniform(&o->random, -1, 1),
                              o->weights[i] * (float)skw_random_uniform(&o->random, -1, 1)};
    power += values[i].re * values[i].re;
  }
  skw_tracks_compress(tracks, 2, (const float *)values, (float *)fewer);
  skw_tracks_compress(tracks, 1, o->weights, weights);
  for (uint32_t corner = 0; corner < 4; corner++) {
    const uint32_t x = corner & 1 ? geometry.width - 1 : 0,
                   y = corner & 2 ? geometry.height - 1 : 0;
    const double dirty = skw_direct_pixel(&geometry, nodes, fewer, NULL, x, y) -
                         skw_direct_pixel(&geometry, &o->coordinates, values, NULL, x, y);
    const double psf = skw_direct_pixel(&geometry, nodes, NULL, weights, x, y) -
                       skw_direct_pixel(&geometry, &o->coordinates, NULL, o->weights, x, y);
    worst = fmax(worst, fmax(fabs(dirty), fabs(psf) / 10));
    cr_assert(isfinite(dirty + psf));
  }
  return worst / sqrt(power);
}

/* Of a source in a corner, over the rows that have weight. */
static double prediction_error(const observed *o, const skw_tracks *tracks) {
  skw_geometry corner = geometry;
  corner.centre_l = skw_pixel_l(&geometry, 0);
  corner.centre_m = skw_pixel_m(&geometry, geometry.height - 1);
  skw_complex *fewer = skw_nodes_centre(test_context(), skw_tracks_nodes(tracks), &corner);
  skw_complex *wanted = skw_nodes_centre(test_context(), &o->coordinates, &corner);
  skw_complex *found = test_allocate(o->count, sizeof *found);
  skw_tracks_expand(tracks, fewer, found);
  double sum = 0;
  for (size_t i = 0; i < o->count; i++)
    if (o->weights[i] != 0)
      sum += pow(hypotf(found[i].re - wanted[i].re, found[i].im - wanted[i].im), 2);
  skw_release(fewer);
  skw_release(wanted);
  return sqrt(sum / (double)o->count);
}

/* Returns the share of the nodes that is left, with each instruction set. */
static double check(observed *o, double tolerance) {
  skw_services services = *skw_context_services(test_context());
  double left = 1;
  for (int isa = (int)services.isa; isa >= SKW_ISA_PORTABLE; isa--) {
    services.isa = (skw_isa)isa;
    skw_compressor *compressor = NULL;
    skw_tracks *tracks = NULL;
    ASSERT_OK(
        skw_compressor_create(&services, &geometry, tolerance, SKW_COMPRESS_ONE_WAY, &compressor));
    ASSERT_OK(skw_tracks_create(compressor, &o->coordinates, o->weights, &tracks));
    if (tracks) {
      left = (double)skw_coordinates_count(skw_tracks_nodes(tracks)) / (double)o->count;
      const double error = fmax(image_error(o, tracks), prediction_error(o, tracks));
      cr_assert_lt(error, 0.5 * tolerance, "%g at a tolerance of %g", error, tolerance);
    }
    skw_tracks_destroy(tracks);
    skw_compressor_destroy(compressor);
  }
  return left;
}

Test(tracks, a_snapshot_shrinks_at_every_tolerance) {
  for (int decade = 2; decade <= 5; decade++)
    cr_assert_lt(check(observe(30, 4, decade % 2 ? 1 : MOST_CHANNELS), pow(10, -decade)), 0.2);
  check(observe(30, 4, 2), 1e-6); /* where rounding fails most of the runs */
}

Test(tracks, a_long_track_is_cut_into_runs_and_at_its_gaps) {
  observed *o = observe(700, 8, 5);
  cr_assert_lt(check(o, 1e-4), 0.2);
}

Test(tracks, masked_rows_are_left_out_whatever_they_hold) {
  observed *o = observe(40, 4, 1);
  for (size_t r = 0; r < o->blocks[0].rows; r += 7) {
    o->weights[r] = 0;
    ((double *)o->blocks[0].uvw)[3 * r] = 0;
  }
  cr_assert_lt(check(o, 1e-4), 0.4);
}

Test(tracks, rough_uvw_keep_their_rows) {
  observed *o = observe(30, 4, 3);
  for (size_t r = 0; r < 30 * (size_t)BASELINES; r++)
    if (r % BASELINES % 2)
      o->uvw[3 * r + r % BASELINES % 3] += skw_random_uniform(&o->random, -0.02, 0.02);
  const double left = check(o, 1e-4);
  cr_assert(left > 0.5 && left < 0.75, "%g are left", left);
}

Test(tracks, repeated_and_stray_times_keep_their_rows) {
  observed *o = observe(30, 4, 2);
  for (size_t r = 10 * (size_t)BASELINES + 1; r < 11 * (size_t)BASELINES; r += 2)
    o->times[r] += r % 4 == 1 ? 4 : 0.5;
  const double left = check(o, 1e-4);
  cr_assert(left > 0.5 && left < 0.75, "%g are left", left);
  o->blocks[1].times = NULL;
  cr_assert_eq(check(o, 1e-4), 1);
}

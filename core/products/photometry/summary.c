#include "products/photometry/summary.h"

#include <stdlib.h>

#include "math/ordering.h"
#include "math/units.h"
#include "products/photometry/photometry.h"

/* Of the mean flux. Without it, bright sources would lead the variable ones by their gain errors.
 */
static const double error_floor = 0.02;

/* All NaN if nothing was measured. */
typedef struct point {
  double flux, error, promised;
} point;

/* Of one target's points: sums by weight, and then those about the mean. */
typedef struct history {
  size_t count;
  double weight, flux, promised;
  double floored[3], squares, plain; /* the first: weight, deviation and its square */
} history;

typedef struct summing {
  const skw_photometry *photometry;
  skw_photometry_summary *summary;
  skw_measurement *values; /* each of these has one for each target */
  point *points;
  history *histories;
  double *ratios;
} summing;

/* The peak that the catalogue leads one to expect; NaN where it cannot say. */
static double promise(const skw_names *names, const skw_measured_plane *plane,
                      const skw_source *source) {
  double s[4];
  skw_source_flux(source, plane->mean_frequency > 0 ? plane->mean_frequency : plane->frequency, s);
  const skw_correlation first = names->polarizations[0];
  const double flux = first == SKW_CORR_I    ? s[0]
                      : first == SKW_CORR_XX ? s[0] + s[1]
                      : first == SKW_CORR_YY ? s[0] - s[1]
                      : first == SKW_CORR_RR ? s[0] + s[3]
                      : first == SKW_CORR_LL ? s[0] - s[3]
                                             : NAN;
  return flux / (hypot(1, source->major / plane->beam) * hypot(1, source->minor / plane->beam));
}

static skw_status read_points(summing *work, size_t interval, skw_range targets) {
  const skw_photometry *photometry = work->photometry;
  const skw_names *names = &photometry->settings->names;
  const skw_plane_index index = {(int)interval, names->channels > 1 ? SKW_CHANNEL_MFS : 0, 0};
  const skw_measured_plane *plane = skw_store_plane(&photometry->store, index);
  SKW_TRY(skw_store_get(&photometry->store, index, targets, work->values + targets.first));
  for (size_t t = targets.first; t < targets.end; t++) {
    const skw_measurement *value = &work->values[t];
    work->points[t] = skw_photometry_reason(photometry, plane, value) || !(value->noise > 0)
                          ? (point){NAN, NAN, NAN}
                          : (point){value->peak / value->response, value->noise / value->response,
                                    promise(names, plane, &photometry->targets.each[t].source)};
  }
  return SKW_OK;
}

static bool is_bright(const point *own) {
  return own->promised >= SKW_BRIGHT_SIGMAS * own->error;
}

static skw_agreement compare(const summing *work) {
  skw_agreement found = {0};
  for (size_t t = 0; t < work->summary->in_image; t++) {
    const point *own = &work->points[t];
    found.measured += !isnan(own->flux);
    if (!is_bright(own))
      continue;
    work->ratios[found.bright++] = own->flux / own->promised;
    found.detected += own->flux >= SKW_FOUND_SIGMAS * own->error;
  }
  found.ratio = skw_median(work->ratios, found.bright);
  for (size_t i = 0; i < found.bright; i++)
    work->ratios[i] = fabs(work->ratios[i] - found.ratio);
  found.scatter = SKW_SIGMAS_PER_DEVIATION * skw_median(work->ratios, found.bright);
  return found;
}

static void add_to_mean(const point *own, history *sums) {
  const double weight = 1 / (own->error * own->error);
  sums->count++;
  sums->weight += weight;
  sums->flux += weight * own->flux;
  sums->promised += weight * own->promised;
}

static void add_deviation(const point *own, history *sums) {
  const double mean = sums->flux / sums->weight, deviation = own->flux - mean;
  const double weight = 1 / (own->error * own->error + pow(error_floor * mean, 2));
  sums->floored[0] += weight;
  sums->floored[1] += weight * deviation;
  sums->floored[2] += weight * deviation * deviation;
  sums->plain += deviation;
  sums->squares += deviation * deviation;
}

static skw_status go_through_time(summing *work, void (*add)(const point *, history *)) {
  skw_photometry_summary *summary = work->summary;
  for (size_t interval = 0; interval < summary->intervals; interval++) {
    SKW_TRY(read_points(work, interval, (skw_range){0, summary->in_image}));
    for (size_t t = 0; t < summary->in_image; t++)
      if (!isnan(work->points[t].flux))
        add(&work->points[t], &work->histories[t]);
    if (add == add_to_mean)
      summary->each[interval] = compare(work);
  }
  return SKW_OK;
}

static void compare_means(summing *work) {
  skw_photometry_summary *summary = work->summary;
  for (size_t t = 0; t < summary->in_image; t++) {
    const history *sums = &work->histories[t];
    work->points[t] = sums->count > 0 ? (point){sums->flux / sums->weight, 1 / sqrt(sums->weight),
                                                sums->promised / sums->weight}
                                      : (point){NAN, NAN, NAN};
  }
  summary->overall = compare(work);
  const size_t step = summary->overall.bright / SKW_MOST_COMPARED + 1;
  for (size_t t = 0, seen = 0; t < summary->in_image; t++)
    if (is_bright(&work->points[t]) && seen++ % step == 0) {
      summary->promised[summary->compared] = work->points[t].promised;
      summary->found[summary->compared++] = work->points[t].flux;
    }
}

/* Reduced, against the constant flux that fits best. */
static double chi_square(const history *sums) {
  const double *floored = sums->floored;
  return fmax(floored[2] - floored[1] * floored[1] / floored[0], 0) / (double)(sums->count - 1);
}

/* Leaves the target out of the next search. */
static skw_status take_curve(summing *work, size_t target, skw_light_curve *curve) {
  history *sums = &work->histories[target];
  const size_t intervals = work->summary->intervals;
  const double count = (double)sums->count, mean = sums->flux / sums->weight + sums->plain / count;
  const double variance = fmax(sums->squares - sums->plain * sums->plain / count, 0) / (count - 1);
  *curve = (skw_light_curve){work->photometry->targets.each[target].source,
                             mean,
                             chi_square(sums),
                             sqrt(variance) / fabs(mean),
                             skw_allocate(intervals, sizeof(double)),
                             skw_allocate(intervals, sizeof(double))};
  sums->count = 0;
  if (!curve->fluxes || !curve->errors)
    return SKW_ERROR_MEMORY;
  for (size_t interval = 0; interval < intervals; interval++) {
    SKW_TRY(read_points(work, interval, (skw_range){target, target + 1}));
    curve->fluxes[interval] = work->points[target].flux;
    curve->errors[interval] = work->points[target].error;
  }
  return SKW_OK;
}

static skw_status find_variable(summing *work) {
  skw_photometry_summary *summary = work->summary;
  while (summary->curve_count < SKW_MOST_CURVES) {
    const history *best = NULL;
    for (const history *own = work->histories; own < work->histories + summary->in_image; own++)
      if (own->count > 1 && (!best || chi_square(own) > chi_square(best)))
        best = own;
    if (!best)
      break;
    SKW_TRY(take_curve(work, (size_t)(best - work->histories),
                       &summary->curves[summary->curve_count++]));
  }
  return SKW_OK;
}

static skw_status sum_up(summing *work) {
  skw_photometry_summary *summary = work->summary;
  if (!work->values || !work->points || !work->histories || !work->ratios || !summary->dates ||
      !summary->each || !summary->promised || !summary->found)
    return SKW_ERROR_MEMORY;
  for (size_t interval = 0; interval < summary->intervals; interval++)
    summary->dates[interval] = skw_photometry_date(work->photometry, (int)interval);
  SKW_TRY(go_through_time(work, add_to_mean));
  SKW_TRY(go_through_time(work, add_deviation));
  compare_means(work);
  return find_variable(work);
}

skw_status skw_photometry_sum_up(const skw_photometry *photometry,
                                 skw_photometry_summary *summary) {
  const size_t count = photometry->targets.count, intervals = photometry->settings->names.intervals;
  *summary = (skw_photometry_summary){.catalogue = photometry->catalogue,
                                      .listed = photometry->targets.listed,
                                      .in_image = count,
                                      .intervals = intervals,
                                      .dates = skw_allocate(intervals, sizeof(double)),
                                      .each = skw_allocate(intervals, sizeof(skw_agreement)),
                                      .promised = skw_allocate(SKW_MOST_COMPARED, sizeof(double)),
                                      .found = skw_allocate(SKW_MOST_COMPARED, sizeof(double))};
  summing work = {photometry,
                  summary,
                  skw_allocate(count, sizeof(skw_measurement)),
                  skw_allocate(count, sizeof(point)),
                  skw_allocate_zeroed(count, sizeof(history)),
                  skw_allocate(count, sizeof(double))};
  const skw_status status = sum_up(&work);
  skw_release(work.values);
  skw_release(work.points);
  skw_release(work.histories);
  skw_release(work.ratios);
  return status;
}

void skw_photometry_summary_release(skw_photometry_summary *summary) {
  skw_release(summary->dates);
  skw_release(summary->each);
  skw_release(summary->promised);
  skw_release(summary->found);
  for (size_t i = 0; i < summary->curve_count; i++) {
    skw_release(summary->curves[i].fluxes);
    skw_release(summary->curves[i].errors);
  }
}

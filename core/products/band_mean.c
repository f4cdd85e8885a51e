#include "products/band_mean.h"

static double largest_weight(const skw_plane_statistics *statistics) {
  return statistics->weight_sum > 0 ? statistics->weight_sum / statistics->effective_samples : 0;
}

static void add_statistics(skw_plane_statistics *total, const skw_plane_statistics *more) {
  const double largest = fmax(largest_weight(total), largest_weight(more));
  total->weight_sum += more->weight_sum;
  if (more->weight_sum > 0)
    total->mean_frequency +=
        (more->mean_frequency - total->mean_frequency) * (more->weight_sum / total->weight_sum);
  total->data_weight_sum += more->data_weight_sum;
  total->effective_samples = largest > 0 ? total->weight_sum / largest : 0;
  total->longest_baseline = fmax(total->longest_baseline, more->longest_baseline);
  skw_sample_counts_add(&total->counts, &more->counts);
}

/* Of several reasons to stop, the later in their list is the worse. */
static void add_cleaning(skw_clean_report *total, const skw_clean_report *more, bool joined) {
  total->iterations = more->iterations + (joined ? 0 : total->iterations);
  if (more->major_cycles > total->major_cycles)
    total->major_cycles = more->major_cycles;
  if (more->stop > total->stop)
    total->stop = more->stop;
}

skw_status skw_band_mean_add(skw_context *context, const skw_product_settings *settings,
                             skw_band_mean *mean, const skw_band_mean *more) {
  const skw_plane *plane = &more->plane;
  const size_t count = mean->count = more->count;
  if (!mean->values)
    mean->values = skw_allocate_zeroed(count, sizeof(float));
  if (!mean->values)
    return SKW_ERROR_MEMORY;
  mean->plane.index = plane->index;
  mean->plane.index.channel = SKW_CHANNEL_MFS;
  skw_plane_statistics statistics = plane->statistics;
  /* A fitted spectrum is drawn at the middle of each channel, wherever its weight lies. */
  if (settings->fitted_spectra)
    statistics.mean_frequency = skw_plane_frequency(settings->observation, plane);
  const double before = mean->plane.statistics.weight_sum, weight = statistics.weight_sum;
  add_statistics(&mean->plane.statistics, &statistics);
  add_cleaning(&mean->plane.cleaning, &plane->cleaning, settings->joined);
  mean->channels += more->channels;
  if (weight <= 0)
    return SKW_OK;
  /* A running mean, since a sum of weights can be beyond the range of a float. */
  const float share = (float)(weight / (before + weight)),
              rest = (float)(before / (before + weight));
  float *values = mean->values;
  const float *added = more->values;
#pragma omp parallel for simd num_threads(skw_context_threads(context))
  for (size_t i = 0; i < count; i++)
    values[i] = rest * values[i] + share * added[i];
  return SKW_OK;
}

static skw_status receive_means(skw_context *context, const skw_product_settings *settings,
                                skw_band_mean *mean, float *values) {
  const skw_division *own = &settings->observation->division;
  for (size_t team = 1; team < own->team_count; team++) {
    const size_t leader = skw_division_leader(own, team);
    skw_band_mean more;
    SKW_TRY(skw_ranks_receive(own->all, leader, &more, sizeof more));
    more.values = values;
    SKW_TRY(skw_ranks_receive(own->all, leader, values, mean->count * sizeof *values));
    SKW_TRY(skw_band_mean_add(context, settings, mean, &more));
  }
  return SKW_OK;
}

skw_status skw_band_mean_gather(skw_context *context, const skw_product_settings *settings,
                                skw_band_mean *mean) {
  skw_ranks *all = settings->observation->division.all;
  if (mean->channels == 0)
    return SKW_OK; /* the job has no such product */
  if (skw_rank(all) > 0) {
    SKW_TRY(skw_ranks_send(all, 0, mean, sizeof *mean));
    SKW_TRY(skw_ranks_send(all, 0, mean->values, mean->count * sizeof(float)));
    skw_band_mean_reset(mean);
    return SKW_OK;
  }
  float *values = skw_allocate(mean->count, sizeof *values);
  const skw_status status =
      values ? receive_means(context, settings, mean, values) : SKW_ERROR_MEMORY;
  skw_release(values);
  return status;
}

void skw_band_mean_reset(skw_band_mean *mean) {
  skw_release(mean->values);
  *mean = (skw_band_mean){0};
}

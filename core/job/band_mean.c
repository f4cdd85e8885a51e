/* MFS images: the mean of the output channels, weighted by their sums of weights. */
#include <math.h>

#include "job/products.h"

static double largest_weight(const skw_plane_statistics *statistics) {
  return statistics->weight_sum > 0 ? statistics->weight_sum / statistics->effective_samples : 0;
}

skw_plane_statistics skw_statistics_for_mean(const skw_run *run, const skw_plane *plane) {
  skw_plane_statistics statistics = plane->statistics;
  /* A fitted spectrum is drawn at the middle of each channel, wherever its weight lies. */
  if (skw_job_cleans(run->settings) && skw_job_model_terms(run->settings) > 1)
    statistics.mean_frequency = skw_plane_frequency(run, plane);
  return statistics;
}

void skw_statistics_add(skw_plane_statistics *total, const skw_plane_statistics *more) {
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

skw_status skw_band_mean_add(const skw_run *run, skw_band_mean *mean, const skw_band_mean *more) {
  const skw_plane *plane = &more->plane;
  const float *pixels = more->pixels;
  const size_t count = skw_run_pixels(run);
  if (!mean->pixels)
    mean->pixels = skw_allocate_zeroed(count, sizeof(float));
  if (!mean->pixels)
    return SKW_ERROR_MEMORY;
  mean->plane.index = plane->index;
  mean->plane.index.channel = SKW_CHANNEL_MFS;
  const double before = mean->plane.statistics.weight_sum, weight = plane->statistics.weight_sum;
  skw_statistics_add(&mean->plane.statistics, &plane->statistics);
  add_cleaning(&mean->plane.cleaning, &plane->cleaning, run->settings->join_channels);
  mean->channels += more->channels;
  if (weight <= 0)
    return SKW_OK;
  /* A running mean, since a sum of weights can be beyond the range of a float. */
  const float share = (float)(weight / (before + weight)),
              rest = (float)(before / (before + weight));
  float *values = mean->pixels;
#pragma omp parallel for simd num_threads(skw_context_threads(run->context))
  for (size_t i = 0; i < count; i++)
    values[i] = rest * values[i] + share * pixels[i];
  return SKW_OK;
}

static skw_status receive_means(const skw_run *run, skw_band_mean *mean, float *pixels) {
  for (size_t team = 1; team < run->division.team_count; team++) {
    const size_t leader = skw_division_leader(&run->division, team);
    skw_band_mean more;
    SKW_TRY(skw_ranks_receive(run->ranks, leader, &more, sizeof more));
    more.pixels = pixels;
    SKW_TRY(skw_ranks_receive(run->ranks, leader, pixels, skw_run_pixels(run) * sizeof *pixels));
    SKW_TRY(skw_band_mean_add(run, mean, &more));
  }
  return SKW_OK;
}

skw_status skw_band_mean_gather(const skw_run *run, skw_band_mean *mean) {
  if (mean->channels == 0)
    return SKW_OK; /* the job has no such product */
  if (skw_rank(run->ranks) > 0) {
    SKW_TRY(skw_ranks_send(run->ranks, 0, mean, sizeof *mean));
    SKW_TRY(skw_ranks_send(run->ranks, 0, mean->pixels, skw_run_pixels(run) * sizeof(float)));
    skw_band_mean_reset(mean);
    return SKW_OK;
  }
  float *pixels = skw_allocate(skw_run_pixels(run), sizeof *pixels);
  const skw_status status = pixels ? receive_means(run, mean, pixels) : SKW_ERROR_MEMORY;
  skw_release(pixels);
  return status;
}

void skw_band_mean_reset(skw_band_mean *mean) {
  skw_release(mean->pixels);
  *mean = (skw_band_mean){0};
}

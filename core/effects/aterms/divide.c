/* Cuts time and frequency into the stretches over which a screen is constant. */
#include <math.h>

#include "effects/aterms/aterms.h"

/* A TEC phase is found once for each band, whose frequencies differ by this factor at most. */
static const double widest_tec_band = 1.02;

/* Where a term next changes its plane: halfway between two of them. */
static double next_change(const skw_aterms *aterms, double after) {
  double next = INFINITY;
  for (const skw_screen_files *term = aterms->terms; term < aterms->terms + aterms->term_count;
       term++)
    for (size_t t = 1; t < term->time_count; t++) {
      const double change = 0.5 * (term->times[t - 1] + term->times[t]);
      if (change > after) {
        next = fmin(next, change);
        break;
      }
    }
  return next;
}

static void warn_of_far_times(const skw_aterms *aterms, double first, double last) {
  for (const skw_screen_files *term = aterms->terms; term < aterms->terms + aterms->term_count;
       term++) {
    const double start = term->times[0], end = term->times[term->time_count - 1];
    if (term->time_count > 1 &&
        fmax(start - first, last - end) > (end - start) / (double)(term->time_count - 1))
      skw_log(aterms->observation->context, SKW_LOG_WARNING,
              "the rows run from %.0f to %.0f s (MJD), but an a-term only from %.0f to %.0f s: its "
              "nearest screen is used",
              first, last, start, end);
  }
}

static skw_status cut_time(skw_aterms *aterms) {
  const skw_observation *observation = aterms->observation;
  double first = INFINITY, last = -INFINITY;
  for (size_t i = 0; i < observation->selection.intervals_out; i++) {
    first = fmin(first, observation->intervals[i].first_time);
    last = fmax(last, observation->intervals[i].last_time);
  }
  warn_of_far_times(aterms, first, last);
  size_t most = 1;
  for (size_t t = 0; t < aterms->term_count; t++)
    most += aterms->terms[t].time_count;
  aterms->slot_starts = skw_allocate(most, sizeof *aterms->slot_starts);
  if (!aterms->slot_starts)
    return SKW_ERROR_MEMORY;
  aterms->slot_starts[0] = first;
  do {
    const double start = aterms->slot_starts[aterms->slot_count++];
    aterms->slot_starts[aterms->slot_count] = next_change(aterms, start);
  } while (aterms->slot_starts[aterms->slot_count] <= last);
  return SKW_OK;
}

static skw_status find_plane(skw_aterms *aterms, size_t term, size_t slot, double frequency,
                             const float **plane) {
  const double start = aterms->slot_starts[slot];
  const double inside = 0.5 * (start + fmin(aterms->slot_starts[slot + 1], start + 1));
  SKW_TRY(skw_check_cancelled(aterms->observation->context));
  return skw_screen_files_plane(&aterms->terms[term], inside, frequency, plane);
}

static skw_status share_a_band(skw_aterms *aterms, double low, double high, bool *shared) {
  *shared = true;
  for (size_t term = 0; term < aterms->term_count; term++) {
    *shared &= aterms->terms[term].kind != SKW_ATERM_TEC || high <= widest_tec_band * low;
    for (size_t slot = 0; *shared && slot < aterms->slot_count; slot++) {
      const float *below = NULL, *above = NULL;
      SKW_TRY(find_plane(aterms, term, slot, low, &below));
      SKW_TRY(find_plane(aterms, term, slot, high, &above));
      *shared = below == above;
    }
  }
  return SKW_OK;
}

static skw_status cut_channel(skw_aterms *aterms, skw_range channels) {
  const double *frequencies = aterms->observation->frequencies;
  for (size_t c = channels.first, first = c; c < channels.end; c++) {
    bool shared = false;
    if (c > first)
      SKW_TRY(share_a_band(aterms, frequencies[first], frequencies[c], &shared));
    if (!shared) {
      first = c;
      aterms->band_starts[aterms->band_count++] =
          c ? 0.5 * (frequencies[c - 1] + frequencies[c]) : 0;
    }
    aterms->frequencies[aterms->band_count - 1] = 0.5 * (frequencies[first] + frequencies[c]);
  }
  return SKW_OK;
}

skw_status skw_aterms_divide(skw_aterms *aterms) {
  const skw_observation *observation = aterms->observation;
  SKW_TRY(cut_time(aterms));
  aterms->band_starts = skw_allocate(observation->channel_count, sizeof(double));
  aterms->frequencies = skw_allocate(observation->channel_count, sizeof(double));
  if (!aterms->band_starts || !aterms->frequencies)
    return SKW_ERROR_MEMORY;
  for (size_t c = 0; c < observation->selection.channels_out; c++)
    SKW_TRY(cut_channel(aterms, observation->output_channels[c].channels));
  const size_t bands = aterms->band_count, terms = aterms->term_count;
  aterms->screen_values =
      skw_allocate(aterms->slot_count * bands * terms, sizeof *aterms->screen_values);
  if (!aterms->screen_values)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < aterms->slot_count * bands * terms; i++)
    SKW_TRY(find_plane(aterms, i % terms, i / terms / bands, aterms->frequencies[i / terms % bands],
                       &aterms->screen_values[i]));
  return SKW_OK;
}

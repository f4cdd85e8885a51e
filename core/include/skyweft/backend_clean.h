/* The clean group of the backend table. Include skyweft/backend.h, which includes this.
 *
 * The core builds Hogbom, multi-scale and joined cleaning from these operations. It picks a short
 * list of bright points for each scale, cleans one list at a time, and takes the components found
 * there off the other lists. Single precision is enough everywhere. Pointers that are not buffers
 * are host memory. Any count may be zero.
 */
#ifndef SKYWEFT_BACKEND_CLEAN_H
#define SKYWEFT_BACKEND_CLEAN_H

#include "skyweft/backend.h"

/* Each backend defines this for itself. It holds whatever scratch the operations need. */
typedef struct skw_cleaner skw_cleaner;

enum {
  SKW_CLEAN_BLOCK = 16,          /* the side of a block of `maxima`, in samples */
  SKW_CLEAN_EVERYWHERE = 1 << 28 /* a reach that leaves nothing out */
};

/* A position, in image pixels from the centre pixel (width / 2, height / 2). */
typedef struct skw_point {
  int32_t x, y;
} skw_point;

/* Floats laid out as [height][width][depth]. Sample (i, j) lies at the point
 *     ((i - width / 2) * 2^shift, (j - height / 2) * 2^shift)
 * and samples outside the raster are zero. An image is a raster with depth 1 and shift 0.
 * The sample nearest to x is i = width / 2 + floor(x / 2^shift + 1/2), and likewise for y. */
typedef struct skw_raster {
  skw_buffer *buffer;
  uint32_t width, height, depth, shift;
} skw_raster;

/* How the values v[p * channels + c] of the planes at one point become one number:
 *     m[p]     = sum over c of weights[c] v[p * channels + c]
 *     joined   = m[0] with one polarisation, else sqrt(sum of m[p]^2)
 *     strength = emphasis * (positive_only ? max(joined, 0) : |joined|), or 0 if that is NaN
 * Under SKW_FEATURE_SQUARED_JOINING, joined = sqrt(sum over p and c of weights[c] v^2). */
typedef struct skw_joining {
  uint32_t channels, polarizations;
  const float *weights; /* [channels] */
  int positive_only;
} skw_joining;

/* out(point)[layer] = or += sum over j and i from -radius to radius of
 *     taps[j + radius][i + radius] * f(sample of `in` that is (i, j) samples from that point)
 * for every sample of `out`. Other layers are left alone. With one tap this scales, adds, crops or
 * interleaves. */
typedef struct skw_filter_request {
  size_t struct_size;
  uint64_t required;
  skw_raster in;  /* depth 1 */
  skw_raster out; /* another buffer; its shift is in.shift or in.shift + 1 */
  uint32_t layer;
  uint32_t radius;
  const float *taps;
  int square;     /* f(v) is v * v, not v */
  int accumulate; /* += */
} skw_filter_request;

/* outs[j] = sum over i of weights[j][i] * ins[i]. A term of weight 0 is left out, even if it is
 * NaN. All are of one shape and of depth 1, and no buffer is both read and written. */
typedef struct skw_mix_request {
  size_t struct_size;
  uint64_t required;
  uint32_t in_count, out_count;
  const skw_raster *ins, *outs;
  const float *weights;
} skw_mix_request;

/* A field of strengths, one for each sample of the planes. */
typedef struct skw_search {
  size_t struct_size;
  uint64_t required;
  skw_joining joining;
  const skw_raster *planes; /* [polarisations * channels], of one shape, depth 1 */
  /* The strength is 0 at points outside low <= point <= high, and where the mask is 0. */
  skw_point low, high;
  skw_raster mask;     /* no buffer, or uint8_t in place of floats; shift 0; covers low to high */
  skw_raster emphasis; /* no buffer, for 1; or depth 1, and the nearest sample counts */
} skw_search;

/* Points with the planes' values there. Neighbours in the list tend to be near on the sky. */
typedef struct skw_short_list {
  size_t count;
  const skw_buffer *points;   /* skw_point[count] */
  skw_buffer *values;         /* float[count][polarisations * channels] */
  const skw_buffer *emphasis; /* float[count], or NULL for ones */
} skw_short_list;

/* Hogbom's loop on a short list. Each iteration:
 *  1. takes the point k of greatest strength, the first in the list among equals;
 *  2. stops if strength <= limit, strength > ceiling, joined < 0 with stop_negative, or
 *     `iterations` have been done;
 *  3. records k and flux[p][c] = sum over d of response[c][d] * values[k][p][d];
 *  4. for each point n with distance(n, k) <= reach, where distance = max(|dx|, |dy|), does
 *     values[n][p][c] -= flux[p][c] * psf(points[n] - points[k])[c].
 * The points all lie on multiples of 2^psf.shift, so nothing is interpolated. */
typedef struct skw_minor_request {
  size_t struct_size;
  uint64_t required;
  skw_joining joining;
  skw_short_list list;
  skw_raster psf;        /* depth = channels */
  const float *response; /* [channels][channels]: the gain and the spectral fit */
  int32_t reach;
  float limit, ceiling;
  int stop_negative;
  uint32_t iterations; /* with 0, the call only finds the peak */
  uint32_t *chosen;    /* out: [iterations], k of each */
  float *fluxes;       /* out: [iterations][polarisations * channels] */
} skw_minor_request;

typedef struct skw_minor_result {
  uint32_t iterations;    /* done */
  float strength, joined; /* at the point where step 2 stopped; zeros for an empty list */
} skw_minor_result;

/* For each component k and each point n of the list with beyond < distance(n, k) <= reaches[k]:
 *     values[n][p][c] -= fluxes[k][p][c] * psf(points[n] - positions[k])[c]
 * Between its samples the psf is interpolated bilinearly. */
typedef struct skw_subtract_request {
  size_t struct_size;
  uint64_t required;
  uint32_t polarizations;
  skw_short_list list;
  skw_raster psf; /* depth = channels */
  size_t count;
  const skw_point *positions;
  const float *fluxes;
  const int32_t *reaches;
  int32_t beyond; /* -1 to include a component's own point */
} skw_subtract_request;

/* For each k: image(point) += fluxes[k] * shape(point - positions[k]), clipped to the image. */
typedef struct skw_stamp_request {
  size_t struct_size;
  uint64_t required;
  skw_raster image, shape; /* both of depth 1 and shift 0 */
  size_t count;
  const skw_point *positions; /* distinct, inside the image, and sorted by y */
  const float *fluxes;
} skw_stamp_request;

/* The list of one scale. Its biased strengths are its strengths times `bias`. */
typedef struct skw_round_list {
  skw_short_list list;
  float bias;
  const float *response;  /* as in skw_minor_request */
  int32_t patch;          /* the reach of a component among the points being searched */
  const skw_raster *psfs; /* [list_count]: one of its components as each list sees it */
} skw_round_list;

/* A round cleans several lists in subminor loops, with no word from the host between them:
 *  1. The greatest biased strength on any list is the peak. If that is at most `floor`, it ends.
 *  2. Steps 1 to 3 of skw_minor_request are repeated on the peak's list, until no biased strength
 *     there is above max(floor, (1 - depth) * peak). A backend may search only some of the
 * strongest points at a time, so the point taken need only be within `slack` of the strongest.
 *  3. Each component is taken off every list, as in skw_subtract_request. Until the backend looks
 *     at the whole list again, it may leave that undone beyond the list's `patch`.
 * The backend works on copies: the lists' own values do not change. */
typedef struct skw_round_request {
  size_t struct_size;
  uint64_t required;
  skw_joining joining;
  uint32_t list_count;
  const skw_round_list *lists;
  float floor, depth;
  float slack; /* a factor, at most 1 */
  float rise;  /* a strength of this many times the loop's first peak is running away */
  int stop_negative;
} skw_round_request;

/* The next stretch of a round. It may end anywhere, even inside a subminor loop. */
typedef struct skw_stretch_request {
  size_t struct_size;
  uint64_t required;
  const int32_t *reaches; /* [from list][to list], for step 3; a list's own is at least its patch */
  float ceiling;          /* a peak above it is running away */
  uint32_t iterations;    /* the most to do */
  uint32_t *chosen;       /* out: [iterations], counting through all the lists end to end */
  float *fluxes;          /* out: [iterations][polarisations * channels] */
} skw_stretch_request;

typedef struct skw_stretch_result {
  uint32_t iterations, loops; /* done, and begun */
  float peak;                 /* afterwards */
  int negative, running_away; /* either ends the round */
} skw_stretch_result;

struct skw_clean_group {
  size_t struct_size;
  skw_status (*create)(skw_device *device, skw_cleaner **cleaner);
  void (*destroy)(skw_cleaner *cleaner);

  skw_status (*filter)(skw_cleaner *cleaner, const skw_filter_request *request);
  /* Of `joined` over all the n samples where it is finite and not zero: the median, and the median
   * of |joined - median|. Both are exact, the value of zero-based rank n / 2, or 0 if n is 0. The
   * box, the mask and the emphasis play no part. */
  skw_status (*medians)(skw_cleaner *cleaner, const skw_search *search, float *median,
                        float *deviation);
  /* The greatest strength in each block of samples, as [ceil(height / 16)][ceil(width / 16)]. */
  skw_status (*maxima)(skw_cleaner *cleaner, const skw_search *search, float *maxima);
  /* Counts the samples with strength > limit, where limit >= 0. If there are at most `capacity`,
   * gives their points in any order; otherwise `points` is left undefined. */
  skw_status (*select)(skw_cleaner *cleaner, const skw_search *search, float limit, size_t capacity,
                       skw_point *points, size_t *count);
  /* values[n * stride + offset] = the sample of `from` (depth 1) nearest to points[n]. */
  skw_status (*gather)(skw_cleaner *cleaner, const skw_raster *from, const skw_buffer *points,
                       size_t count, skw_buffer *values, uint32_t stride, uint32_t offset);

  skw_status (*iterate)(skw_cleaner *cleaner, const skw_minor_request *request,
                        skw_minor_result *result);
  skw_status (*subtract)(skw_cleaner *cleaner, const skw_subtract_request *request);
  skw_status (*stamp)(skw_cleaner *cleaner, const skw_stamp_request *request);

  /* The rest are optional: without them the core does the same work with those above. */
  skw_status (*mix)(skw_cleaner *cleaner, const skw_mix_request *request);
  /* These two go together, and suit a device that it costs time to wait for. The first may decline
   * a round, by leaving `accepted` 0. The PSFs must stay until the last stretch. */
  skw_status (*begin_round)(skw_cleaner *cleaner, const skw_round_request *request, int *accepted);
  skw_status (*run_stretch)(skw_cleaner *cleaner, const skw_stretch_request *request,
                            skw_stretch_result *result);
};

/* Whether a group has an optional operation. */
#define SKW_CLEAN_HAS(group, operation)                                                            \
  ((group)->struct_size > offsetof(skw_clean_group, operation) && (group)->operation != NULL)

#endif

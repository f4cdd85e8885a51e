/* What the host and the kernels share. This file is C, OpenCL C and CUDA at once.
 *
 * Every kernel takes some buffers, then one of the *_parameters structs by value. All fields have
 * 32 bits, so that every compiler lays them out alike. */
#ifndef SKW_KERNEL_PARAMETERS_H
#define SKW_KERNEL_PARAMETERS_H

/* Work-group shapes. */
#define GROUP 256        /* work-items in a one-dimensional group */
#define BLOCK 16         /* the side of a two-dimensional group */
#define SPREAD_GROUP 128 /* BLOCK columns of LANES planes */

#define PATCH 8      /* cells a side */
#define FOOTPRINT 15 /* the cells a side that a patch's samples can reach */
#define LANES 8      /* the widest support, and the most planes */
#define TERMS 20     /* the longest polynomial */
#define FRACTION_BITS 24
#define CONJUGATE_BIT 0x80000000U
#define CHANNELS_PER_ITEM 8
#define DIGIT_BITS 11 /* of a key, in one histogram */
#define BINS (1 << DIGIT_BITS)
#define KEYS_PER_ITEM 64
#define RUN 16
#define MOST_LISTS 16    /* in a round */
#define MOST_PLANES 32   /* likewise */
#define SLOTS 3          /* of a round's strongest points, for each work-item */
#define SLOT_VALUES 3072 /* the floats that those points may hold */
#define SLICE 32         /* points of a round's lists, for each work-group that renews them */
#define SHARES 8         /* work-items that share each of those points */
#define IDG_RUN 64       /* terms in a partial sum, and work-items in a group that predicts */
#define IDG_STRIDE 256   /* work-items that share a tower's samples */

/* hi + lo: about 46 bits, on devices that may have no fp64. */
typedef struct wide {
  float hi, lo;
} wide;

typedef struct count_parameters {
  unsigned int count;
} count_parameters;

/* The Chebyshev series of skw_tiling. The uv kernel is there twice, to fill a vector. */
typedef struct polynomials {
  float uv[TERMS][2][LANES];
  float plane[TERMS][2][LANES];
  float by_lane[TERMS][LANES][4]; /* the same again: uv, and the two parts of the plane's weight */
} polynomials;

/* Consecutive samples in one patch of one brick. */
typedef struct patch_job {
  unsigned int first_sample, sample_count;
  unsigned int brick;  /* counted from the batch's first */
  unsigned int corner; /* the footprint's first cell within a plane */
} patch_job;

typedef struct brick_job {
  wide w;
  unsigned int first_patch, patch_count; /* or its samples, in image-domain gridding */
} brick_job;

typedef struct tower_job {
  unsigned int first_brick, brick_count;
} tower_job;

/* One BLOCK x BLOCK square that a subgrid and the grid have in common. */
typedef struct overlap {
  unsigned int column, row; /* in the grid's box */
  unsigned int corner;      /* within the batch's subgrids */
} overlap;

/* One batch of bricks, for every kernel between the samples and the grid. */
typedef struct batch_parameters {
  unsigned int first_patch, first_brick, first_tower, first_overlap, overlap_count;
  unsigned int subgrid, support, first_plane, planes, uv_terms, plane_terms;
  unsigned int grid_stride;
} batch_parameters;

/* As skw_subgrid_pixel and skw_screen_pair. */
typedef struct subgrid_pixel {
  float x, y, depth, taper;
} subgrid_pixel;

typedef struct screen_pair {
  unsigned int first, second;
} screen_pair;

typedef struct idg_parameters {
  unsigned int first_tower, area, feeds;
} idg_parameters;

typedef struct sample_parameters {
  unsigned int count;
  unsigned int subtract; /* whether the sorted values hold a prediction */
} sample_parameters;

/* Rows or columns of the grid on their way to or from a batch of periodic lines. */
typedef struct line_parameters {
  unsigned int first_line, lines, length;
  unsigned int origin, cells; /* where on a line the stored cells start, and how many there are */
  unsigned int line_stride, cell_stride;
} line_parameters;

/* The terms of skw_tiling_depth that depend on x alone, or on y alone. */
typedef struct axis_terms {
  wide growth, slope;
  float correction;
  unsigned int first_visible, end_visible; /* for a row: the pixels above the horizon */
} axis_terms;

typedef struct screen_parameters {
  unsigned int first_line, lines, length; /* lines are the image's columns */
  unsigned int width, height;
  unsigned int accumulate;
  float scale;
  wide w, centre_n, centre_n_squared;
} screen_parameters;

/* A Gaussian's visibility falls as exp(-(a u + b v)^2 - (c v)^2). */
typedef struct source_terms {
  wide l, m, n; /* n less one */
  wide a, b;
  float c;
} source_terms;

typedef struct factor_parameters {
  unsigned int first, accumulate, width, height, stride, columns;
} factor_parameters;

typedef struct source_parameters {
  unsigned int first_row, rows, channels, sources;
} source_parameters;

/* An image, or a kernel about its centre, within a periodic array of complex numbers. */
typedef struct padding_parameters {
  unsigned int width, height, padded_width, padded_height;
  int centre_x, centre_y; /* the pixel that goes to the array's first cell */
  int right, top;         /* the largest offsets from it that do not wrap round */
  float scale;
} padding_parameters;

/* A skw_raster without its buffer. */
typedef struct raster {
  int width, height, depth, shift;
} raster;

typedef struct filter_parameters {
  raster in, out;
  int layer, radius, square, accumulate;
  float tap; /* the only one, where there is no buffer of them */
} filter_parameters;

/* One plane's turn in forming the `joined` of skw_joining. */
typedef struct join_parameters {
  unsigned int count;
  float weight;
  int first_channel, last_channel, first_polarization, last_polarization, squared;
} join_parameters;

typedef struct search_parameters {
  raster field, mask, emphasis;
  float weight; /* joined = weight * field */
  int positive_only;
  int low_x, low_y, high_x, high_y;
  float limit;
  unsigned int capacity;
} search_parameters;

/* The search for a median's key, a digit at a time. */
typedef struct median_search {
  float found[2];             /* the median, and that of the deviations from it */
  unsigned int prefix, known; /* the bits found so far, and their mask */
  unsigned int rank;          /* among the keys that have those bits */
  unsigned int bins[BINS];    /* counts those keys by their next digit */
} median_search;

typedef struct histogram_parameters {
  unsigned int count;
  float weight;
  int deviations;     /* of |joined - median|, not of joined */
  unsigned int shift; /* of the digit; the last has 0 */
} histogram_parameters;

typedef struct gather_parameters {
  raster from;
  unsigned int count, stride, offset;
} gather_parameters;

/* RUN consecutive points of a short list: their bounds, and the strongest. */
typedef struct run_summary {
  int low_x, low_y, high_x, high_y;
  float strength, joined;
  unsigned int point;
} run_summary;

typedef struct minor_parameters {
  raster psf;
  unsigned int count, channels, polarizations, iterations;
  int positive_only, squared, stop_negative, reach;
  float limit, ceiling;
} minor_parameters;

/* The points chosen follow it in its buffer, and then their fluxes. */
typedef struct minor_outcome {
  unsigned int iterations;
  float strength, joined;
} minor_outcome;

/* The components' positions, fluxes and reaches are in one buffer, in that order. */
typedef struct subtract_parameters {
  raster psf;
  unsigned int count, components, polarizations;
  int beyond;
} subtract_parameters;

/* The fluxes follow all `total` positions in their buffer. */
typedef struct stamp_parameters {
  raster image, shape;
  unsigned int first, count, total;
} stamp_parameters;

/* A round's lists lie end to end, each padded to whole slices with points of no emphasis. */
typedef struct round_list {
  unsigned int first, end;
  float bias;
  int patch;
} round_list;

typedef struct round_psf {
  raster shape;
  unsigned int start; /* in the buffer of PSFs, but the first list's own has a buffer to itself */
  int reach;
} round_psf;

/* Each list's response follows it in its buffer. */
typedef struct round_plan {
  round_psf psfs[MOST_LISTS][MOST_LISTS];
  round_list lists[MOST_LISTS];
  float weights[MOST_PLANES];
} round_plan;

#define ROUND_NEGATIVE 1
#define ROUND_RUNNING_AWAY 2

typedef struct round_progress {
  unsigned int iterations, loops; /* of this stretch */
  unsigned int subtracted;        /* the iterations that the lists know of */
  unsigned int end;               /* 0, or one of the two above */
  unsigned int list;              /* of the present subminor loop */
  float limit, ceiling;           /* of its strengths, without the bias */
} round_progress;

typedef struct round_state {
  round_progress progress;
  unsigned int peaks[MOST_LISTS]; /* the bits of each list's greatest strength */
} round_state;

/* An iteration's record is this many words, for its point's number, x and y, and then its fluxes.
 */
#define RECORD_HEAD 3

/* One buffer holds the values of all the lists' `count` points, then their emphasis, then their
 * strengths. */
typedef struct round_parameters {
  unsigned int lists, count, channels, polarizations;
  int positive_only, stop_negative;
  float floor, depth, slack, rise, ceiling;
  unsigned int iterations, at_once; /* the most in the stretch, and in one launch */
  int first;                        /* launch of the stretch or, for renewing, of the round */
} round_parameters;

typedef struct pack_parameters {
  unsigned int first, count, all, planes;
} pack_parameters;

#endif

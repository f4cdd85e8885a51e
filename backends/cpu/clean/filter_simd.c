/* Filtering, mixing and stamping: small kernels over whole rasters. */
#include <omp.h>

#include "clean/cleaner.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 32, STAMP_ROWS = 16, MIXED_PIECE = 1024 };

/* A load that straddles cache lines costs more than a product, so each serves ROWS rows of the
 * output. The sums take most of the registers. */
enum { ROWS = 4, SUMS = SKW_LANES == 16 ? 4 : 2 };

typedef struct tap {
  int offset; /* into the staged tile */
  float weights[ROWS];
} tap;

/* A tile's input is staged with its margins, and with even and odd columns apart when the output
 * is coarser, so that every tap is a plain vector load. */
typedef struct filter_plan {
  const skw_filter_request *request;
  int stride, radius;
  int phase_length, row_length; /* floats */
  int tap_count;
  tap *taps;
} filter_plan;

/* staged[i] = row[first + i * stride], or 0 outside the row. */
SKW_INLINE void stage_phase(const float *row, int width, int first, ptrdiff_t stride, int length,
                            float *restrict staged) {
  const int from = cpu_least(cpu_greatest((int)((stride - 1 - first) / stride), 0), length);
  const int to =
      cpu_greatest(cpu_least((int)((width - first + stride - 1) / stride), length), from);
  memset(staged, 0, from * sizeof *staged);
  memset(staged + to, 0, (length - to) * sizeof *staged);
  for (ptrdiff_t i = from; i < to; i++)
    staged[i] = row[first + i * stride];
}

static void stage(const filter_plan *plan, int x0, int y0, int rows, float *staged) {
  const skw_raster *in = &plan->request->in, *out = &plan->request->out;
  const int width = (int)in->width, length = plan->phase_length;
  const int left = width / 2 + (x0 - (int)out->width / 2) * plan->stride - plan->radius;
  const int top = (int)in->height / 2 + (y0 - (int)out->height / 2) * plan->stride - plan->radius;
  for (int j = top; j <= top + (rows - 1) * plan->stride + 2 * plan->radius; j++) {
    if (j < 0 || j >= (int)in->height) {
      memset(staged, 0, plan->row_length * sizeof *staged);
    } else {
      const float *row = (const float *)cpu_data(in->buffer) + (size_t)j * width;
      if (plan->stride == 1)
        stage_phase(row, width, left, 1, length, staged);
      for (ptrdiff_t phase = 0; plan->stride == 2 && phase < 2; phase++)
        stage_phase(row, width, left + (int)phase, 2, length, staged + phase * length);
    }
    if (plan->request->square)
      for (int i = 0; i < plan->row_length; i++)
        staged[i] *= staged[i];
    staged += plan->row_length;
  }
}

static void filter_rows(const filter_plan *plan, const float *staged, int columns,
                        float filtered[ROWS][TILE_WIDTH]) {
  for (int x = 0; x < columns; x += SUMS * SKW_LANES) {
    skw_floats sums[ROWS][SUMS] = {{{0}}};
    for (const tap *t = plan->taps; t < plan->taps + plan->tap_count; t++) {
      skw_floats samples[SUMS];
      SKW_UNROLL
      for (ptrdiff_t s = 0; s < SUMS; s++) {
        samples[s] = skw_load(staged + x + t->offset + s * SKW_LANES);
#if defined(__AVX2__)
        __asm__("" : "+v"(samples[s])); /* or the compiler loads it again for each row */
#endif
      }
      SKW_UNROLL
      for (int n = 0; n < ROWS * SUMS; n++)
        sums[n / SUMS][n % SUMS] += t->weights[n / SUMS] * samples[n % SUMS];
    }
    SKW_UNROLL
    for (ptrdiff_t n = 0; n < (ptrdiff_t)ROWS * SUMS; n++)
      skw_store(filtered[n / SUMS] + x + n % SUMS * SKW_LANES, sums[n / SUMS][n % SUMS]);
  }
}

SKW_INLINE void write_row(const float *filtered, int columns, size_t depth, int accumulate,
                          float *restrict out) {
  if (accumulate)
    for (int x = 0; x < columns; x++)
      out[x * depth] += filtered[x];
  else
    for (int x = 0; x < columns; x++)
      out[x * depth] = filtered[x];
}

static bool is_blank(const float *values, size_t count) {
  for (size_t start = 0; start < count; start += 16) {
    int lit = 0;
#pragma omp simd reduction(| : lit)
    for (size_t n = start; n < start + 16; n++)
      lit |= values[n] != 0;
    if (lit)
      return false;
  }
  return true;
}

static void filter_tile(const filter_plan *plan, int x0, int y0, float *staged) {
  const skw_filter_request *request = plan->request;
  const skw_raster *out = &request->out;
  const int columns = cpu_least(TILE_WIDTH, (int)out->width - x0);
  const int rows = cpu_least(TILE_HEIGHT, (int)out->height - y0);
  stage(plan, x0, y0, (rows + ROWS - 1) / ROWS * ROWS, staged);
  /* Much of a model is blank. */
  if (request->accumulate &&
      is_blank(staged,
               (size_t)((rows - 1) * plan->stride + 2 * plan->radius + 1) * plan->row_length))
    return;
  float filtered[ROWS][TILE_WIDTH];
  for (size_t y = 0; y < (size_t)rows; y++) {
    if (y % ROWS == 0)
      filter_rows(plan, staged + y * plan->stride * plan->row_length, columns, filtered);
    float *row = (float *)cpu_data(out->buffer) + ((y0 + y) * out->width + x0) * out->depth;
    if (out->depth == 1)
      write_row(filtered[y % ROWS], columns, 1, request->accumulate, row);
    else
      write_row(filtered[y % ROWS], columns, out->depth, request->accumulate, row + request->layer);
  }
}

static void list_taps(filter_plan *plan) {
  const int side = 2 * plan->radius + 1;
  for (int j = 0; j < side + (ROWS - 1) * plan->stride; j++)
    for (int i = 0; i < side; i++) {
      tap *next = &plan->taps[plan->tap_count];
      *next = (tap){j * plan->row_length + i % plan->stride * plan->phase_length + i / plan->stride,
                    {0}};
      bool used = false;
      for (int row = 0, own = j; row < ROWS && own >= 0; row++, own -= plan->stride) {
        next->weights[row] = own < side ? plan->request->taps[own * side + i] : 0;
        used |= next->weights[row] != 0;
      }
      plan->tap_count += used;
    }
}

skw_status SKW_VARIANT(cpu_filter)(skw_cleaner *cleaner, const skw_filter_request *request) {
  const int threads = cleaner->services->threads, radius = (int)request->radius;
  const int width = (int)request->out.width, height = (int)request->out.height;
  filter_plan plan = {.request = request, .radius = radius};
  plan.stride = request->out.shift > request->in.shift ? 2 : 1;
  plan.phase_length = (TILE_WIDTH + 2 * radius / plan.stride + 15) / 16 * 16;
  plan.row_length = plan.phase_length * plan.stride;
  const size_t side = 2 * (size_t)radius + 1;
  const size_t tile = ((size_t)TILE_HEIGHT * plan.stride + side) * plan.row_length;
  float *tiles = cpu_clean_scratch(cleaner, threads * tile * sizeof(float) +
                                                (side + 2 * (size_t)ROWS) * side * sizeof(tap));
  if (!tiles)
    return SKW_ERROR_MEMORY;
  plan.taps = (tap *)(tiles + threads * tile);
  list_taps(&plan);
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (height > 2 * TILE_HEIGHT)
  for (int y0 = 0; y0 < height; y0 += TILE_HEIGHT)
    for (int x0 = 0; x0 < width; x0 += TILE_WIDTH)
      filter_tile(&plan, x0, y0, tiles + omp_get_thread_num() * tile);
  return SKW_OK;
}

/* A piece of each input stays in the cache for all the outputs. */
static void mix_piece(const skw_mix_request *request, size_t start, size_t length) {
  for (size_t j = 0; j < request->out_count; j++) {
    float sums[MIXED_PIECE] = {0};
    for (size_t i = 0; i < request->in_count; i++) {
      const float *in = (const float *)cpu_data(request->ins[i].buffer) + start;
      const float weight = request->weights[j * request->in_count + i];
      if (weight == 0)
        continue;
#pragma omp simd
      for (size_t n = 0; n < length; n++)
        sums[n] += weight * in[n];
    }
    memcpy((float *)cpu_data(request->outs[j].buffer) + start, sums, length * sizeof *sums);
  }
}

skw_status SKW_VARIANT(cpu_mix)(skw_cleaner *cleaner, const skw_mix_request *request) {
  const size_t count =
      request->out_count ? (size_t)request->outs->width * request->outs->height : 0;
#pragma omp parallel for schedule(dynamic, 64)                                                     \
    num_threads(cleaner->services->threads) if (count > 1 << 16)
  for (size_t start = 0; start < count; start += MIXED_PIECE)
    mix_piece(request, start, count - start < MIXED_PIECE ? count - start : MIXED_PIECE);
  return SKW_OK;
}

/* The first component whose y is at least the one given. */
static size_t first_from(const skw_stamp_request *request, int y) {
  size_t low = 0, high = request->count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (request->positions[middle].y < y)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void stamp_rows(const skw_stamp_request *request, int y0, int y1) {
  const skw_raster *image = &request->image, *shape = &request->shape;
  const int width = (int)shape->width, height = (int)shape->height;
  const int left_of_origin = (int)image->width / 2 - width / 2;
  const int top_of_origin = (int)image->height / 2 - height / 2;
  for (size_t k = first_from(request, y0 - top_of_origin - height + 1); k < request->count; k++) {
    const int left = left_of_origin + request->positions[k].x;
    const int top = top_of_origin + request->positions[k].y;
    if (top >= y1)
      break;
    const int from = cpu_greatest(-left, 0), to = cpu_least(width, (int)image->width - left);
    const float flux = request->fluxes[k];
    for (int y = cpu_greatest(top, y0); y < cpu_least(top + height, y1); y++) {
      const float *values = (const float *)cpu_data(shape->buffer) + (size_t)(y - top) * width;
      float *row = (float *)cpu_data(image->buffer) + (size_t)y * image->width;
#pragma omp simd
      for (ptrdiff_t i = from; i < to; i++)
        row[left + i] += flux * values[i];
    }
  }
}

skw_status SKW_VARIANT(cpu_stamp)(skw_cleaner *cleaner, const skw_stamp_request *request) {
  const int height = (int)request->image.height;
#pragma omp parallel for schedule(dynamic) num_threads(cleaner->services->threads) if (height > 128)
  for (int y0 = 0; y0 < height; y0 += STAMP_ROWS)
    stamp_rows(request, y0, cpu_least(y0 + STAMP_ROWS, height));
  return SKW_OK;
}

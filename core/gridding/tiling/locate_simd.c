#include "gridding/tiling/locate.h"

typedef SKW_BY_PRECISION(int32_t, int64_t) signed_fixed;

static const double under_one = 1 - 0x1p-52;

/* Rows of a batch, laid out flat so that the arithmetic vectorises however few the channels. */
typedef struct positions {
  double x[SKW_LOCATE_BATCH], y[SKW_LOCATE_BATCH], w[SKW_LOCATE_BATCH];
} positions;

/* w keeps the row's sign here, to tell which samples were mirrored. */
static size_t fill_from_block(const skw_locator *locator, size_t room, positions *to) {
  const skw_block *block = locator->block;
  const size_t start = locator->sample - locator->block_start, channels = block->channels;
  const size_t left = block->rows * channels - start, count = left < room ? left : room;
  const double *uvw = block->uvw + 3 * (start / channels);
  if (channels == 1) {
    const skw_tiling *tiling = locator->tiling;
    const double wavenumber = *block->wavenumbers;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const skw_row_position p = skw_position_of(tiling, uvw + 3 * i);
      to->x[i] = p.x * wavenumber;
      to->y[i] = p.y * wavenumber;
      to->w[i] = uvw[3 * i + 2] * wavenumber;
    }
    return count;
  }
  for (size_t done = 0, channel = start % channels; done < count; channel = 0, uvw += 3) {
    const skw_row_position p = skw_position_of(locator->tiling, uvw);
    const size_t length = channels - channel < count - done ? channels - channel : count - done;
    const double *wavenumbers = block->wavenumbers + channel, w = uvw[2];
#pragma omp simd
    for (size_t c = 0; c < length; c++) {
      to->x[done + c] = p.x * wavenumbers[c];
      to->y[done + c] = p.y * wavenumbers[c];
      to->w[done + c] = w * wavenumbers[c];
    }
    done += length;
  }
  return count;
}

/* NaN, which only a masked row can hold, becomes zero. */
SKW_INLINE double clamp(double value, double top) {
  value = value > 0 ? value : 0;
  return value < top ? value : top;
}

typedef struct axis {
  double tiles_per_turn, offset, top;
} axis;

static axis axis_of(const skw_tile_layout *layout, int which) {
  return (axis){(double)layout->grid[which] / layout->tile,
                skw_tile_layout_offset(layout) / layout->tile - layout->first_tile[which],
                layout->tile_count[which] * under_one};
}

SKW_INLINE double in_tiles(axis along, double turns) {
  return clamp((turns - skw_round(turns)) * along.tiles_per_turn + along.offset, along.top);
}

static void place(const skw_tile_layout *layout, const positions *from, skw_located *to) {
  const axis along_u = axis_of(layout, 0), along_v = axis_of(layout, 1);
  const double steps_per_tile = ldexp(layout->tile, SKW_TILED_FRACTION_BITS);
  const double per_w = layout->thickness > 0 ? 1 / layout->thickness : 0, first_w = layout->first_w;
  const int32_t w_bins = (int32_t)layout->w_bins_per_stack,
                columns = (int32_t)layout->tile_count[0];
  const int32_t tiles = columns * (int32_t)layout->tile_count[1];
  const double top_w_bin = (double)layout->stack_count * w_bins * under_one;
  const double per_w_bin = 1.0 / w_bins;
  const size_t count = to->count;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double u = in_tiles(along_u, from->x[i]), v = in_tiles(along_v, from->y[i]);
    const double w = clamp((fabs(from->w[i]) - first_w) * per_w, top_w_bin);
    const int32_t column = (int32_t)u, row = (int32_t)v, w_bin = (int32_t)w;
    const int32_t stack = (int32_t)((w_bin + 0.5) * per_w_bin);
    const skw_fixed mirrored =
        (skw_fixed)(signed_fixed)(from->w[i] < 0 ? -(double)SKW_TILED_CONJUGATE : 0);
    to->key[i] = (uint32_t)((stack * (tiles - 1) + row * columns + column) * w_bins + w_bin);
    to->u[i] = (skw_fixed)(signed_fixed)((u - column) * steps_per_tile) | mirrored;
    to->v[i] = (skw_fixed)(signed_fixed)((v - row) * steps_per_tile);
    to->t[i] = (skw_real)(2 * (w - w_bin) - 1);
  }
}

bool SKW_VARIANT(skw_locate)(skw_locator *locator, skw_located *located) {
  const size_t left = locator->end - locator->sample;
  if (left == 0)
    return false;
  for (; locator->sample >= locator->block_start + locator->block->rows * locator->block->channels;
       locator->block++)
    locator->block_start += locator->block->rows * locator->block->channels;

  positions batch;
  const size_t count =
      fill_from_block(locator, left < SKW_LOCATE_BATCH ? left : SKW_LOCATE_BATCH, &batch);
  located->first = locator->sample;
  located->count = count;
  locator->sample += count;
  place(locator->layout, &batch, located);
  if (locator->mask) {
    const float *mask = locator->mask + located->first;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      located->key[i] = mask[i] != 0 ? located->key[i] : SKW_KEY_MASKED;
  }
  return true;
}

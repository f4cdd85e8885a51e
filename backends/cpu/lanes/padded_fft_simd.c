#include "lanes/padded_fft.h"

SKW_INLINE size_t wrapped(int64_t cell, size_t cells) {
  return (size_t)((cell % (int64_t)cells + (int64_t)cells) % (int64_t)cells);
}

/* For a place and a step that are both under `length`. */
SKW_INLINE size_t step_round(size_t place, size_t step, size_t length) {
  return place + step < length ? place + step : place + step - length;
}

SKW_INLINE skw_complexes root_at(const padded_fft *fft, size_t angle) {
  return (skw_complexes){skw_splat(fft->roots[angle].re), skw_splat(fft->roots[angle].im)};
}

/* Walks along the runs, with their place in a part's line and their root at one frequency. */
typedef struct walk {
  size_t run, place, angle, leap;
} walk;

SKW_INLINE walk start_walk(const padded_fft *fft, const cell_runs *runs, size_t frequency) {
  return (walk){0, wrapped(runs->first, fft->part.length),
                wrapped(runs->first * (int64_t)frequency, fft->length),
                frequency * SKW_LANES % fft->length};
}

SKW_INLINE void walk_on(const padded_fft *fft, walk *at) {
  at->run++;
  at->place = step_round(at->place, SKW_LANES, fft->part.length);
  at->angle = step_round(at->angle, at->leap, fft->length);
}

SKW_INLINE bool is_used(const cell_runs *runs, size_t run) {
  return !runs->used || runs->used[run];
}

SKW_INLINE void fold(const padded_fft *fft, const cell_runs *from, size_t part,
                     skw_complexes *line) {
  lane_zero(line, fft->part.length);
  for (walk at = start_walk(fft, from, part); at.run < from->count; walk_on(fft, &at)) {
    if (!is_used(from, at.run))
      continue;
    const skw_complexes *cells = from->cells + at.run * from->pitch;
    skw_complexes *to = line + at.place;
    for (size_t i = 0, angle = at.angle; i < SKW_LANES;
         i++, angle = step_round(angle, part, fft->length)) {
      const skw_complexes term = part ? skw_multiply(cells[i], root_at(fft, angle)) : cells[i];
      to[i].re += term.re;
      to[i].im += term.im;
    }
  }
}

SKW_INLINE void unfold(const padded_fft *fft, const skw_complexes *line, size_t part,
                       const cell_runs *to) {
  for (walk at = start_walk(fft, to, part); at.run < to->count; walk_on(fft, &at)) {
    if (!is_used(to, at.run))
      continue;
    skw_complexes *cells = to->cells + at.run * to->pitch;
    if (part == 0)
      lane_copy(cells, line + at.place, SKW_LANES);
    for (size_t i = 0, angle = at.angle; part && i < SKW_LANES;
         i++, angle = step_round(angle, part, fft->length)) {
      const skw_complexes term = skw_multiply_conjugate(line[at.place + i], root_at(fft, angle));
      cells[i].re += term.re;
      cells[i].im += term.im;
    }
  }
}

void SKW_VARIANT(padded_fft_forward)(const padded_fft *fft, const cell_runs *from, size_t part,
                                     skw_complexes *line) {
  if (part == 0)
    fold(fft, from, 0, line);
  else
    fold(fft, from, part, line);
  SKW_VARIANT(lane_fft_forward)(&fft->part, line);
}

void SKW_VARIANT(padded_fft_backward)(const padded_fft *fft, skw_complexes *line,
                                      const cell_runs *to) {
  for (size_t part = 0; part < fft->parts; part++, line += fft->part.length) {
    SKW_VARIANT(lane_fft_backward)(&fft->part, line);
    unfold(fft, line, part, to);
  }
}

void SKW_VARIANT(padded_fft_sum)(const padded_fft *fft, size_t count, const uint32_t *pixels,
                                 const skw_complexes *values, const cell_runs *to) {
  enum { AT_ONCE = 4 };
  for (size_t run = 0; run < to->count; run++)
    if (is_used(to, run))
      lane_zero(to->cells + run * to->pitch, SKW_LANES);
  for (size_t first = 0; first < count; first += AT_ONCE) {
    skw_complexes value[AT_ONCE] = {0};
    size_t frequency[AT_ONCE] = {0}, angle[AT_ONCE] = {0};
    for (size_t k = 0; k < AT_ONCE && first + k < count; k++) {
      value[k] = values[first + k];
      frequency[k] = wrapped((int64_t)pixels[first + k] - fft->pixels / 2, fft->length);
      angle[k] = wrapped(to->first * (int64_t)frequency[k], fft->length);
    }
    for (size_t run = 0; run < to->count; run++) {
      skw_complexes *cells = to->cells + run * to->pitch, unused[SKW_LANES];
      if (!is_used(to, run))
        lane_zero(cells = unused, SKW_LANES);
      for (size_t i = 0; i < SKW_LANES; i++) {
        skw_complexes sum = {cells[i].re, cells[i].im};
        SKW_UNROLL
        for (size_t k = 0; k < AT_ONCE; k++) {
          const skw_complexes root = root_at(fft, angle[k]);
          sum.re = sum.re + value[k].re * root.re + value[k].im * root.im;
          sum.im = sum.im + value[k].im * root.re - value[k].re * root.im;
          angle[k] = step_round(angle[k], frequency[k], fft->length);
        }
        cells[i].re = sum.re;
        cells[i].im = sum.im;
      }
    }
  }
}

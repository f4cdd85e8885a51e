#include "math/waves.h"

#include <math.h>
#include <string.h>

#include "runtime/memory.h"

enum { MOST_SWEEPS = 30, RIDGES = 11 };

static const double least_ridge = 1e-10;
/* A fit's mean square over the whole period, against that of the values. Bounding it keeps a rough
 * screen from swelling outside the image, where it would leak past the subgrid's taper. */
static const double most_swelling = 3;

/* product[rows][columns] = left[rows][inner] right[inner][columns] */
static void multiply(const double *left, const double *right, size_t rows, size_t inner,
                     size_t columns, double *product) {
  memset(product, 0, rows * columns * sizeof *product);
  for (size_t i = 0; i < rows; i++)
    for (size_t k = 0; k < inner; k++) {
      const double factor = left[i * inner + k];
#pragma omp simd
      for (size_t j = 0; j < columns; j++)
        product[i * columns + j] += factor * right[k * columns + j];
    }
}

static void transpose(const double *from, size_t rows, size_t columns, double *to) {
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < columns; j++)
      to[j * rows + i] = from[i * columns + j];
}

/* values[count][points]: a constant, then cosines and sines, each of unit mean square. */
static void plain_waves(size_t count, const double *positions, size_t points, double *values) {
  for (size_t p = 0; p < points; p++) {
    const double step_re = cos(M_PI * positions[p]), step_im = sin(M_PI * positions[p]);
    double re = M_SQRT2, im = 0;
    values[p] = 1;
    for (size_t k = 1; k < count; k += 2) {
      values[(k + 1) * points + p] = re * step_im + im * step_re;
      values[k * points + p] = re = re * step_re - im * step_im;
      im = values[(k + 1) * points + p];
    }
  }
}

static double dot(const double *a, const double *b, size_t length) {
  double sum = 0;
  for (size_t i = 0; i < length; i++)
    sum += a[i] * b[i];
  return sum;
}

static void rotate(double *a, double *b, size_t length, double angle) {
  const double cosine = cos(angle), sine = sin(angle);
  for (size_t i = 0; i < length; i++) {
    const double first = a[i];
    a[i] = cosine * first + sine * b[i];
    b[i] = cosine * b[i] - sine * first;
  }
}

/* A sweep of one-sided Jacobi rotations. Returns the largest overlap that it met. */
static double orthogonalise(const skw_waves *waves) {
  const size_t count = waves->count, points = waves->points;
  double largest = 0;
  for (size_t i = 0; i < count; i++)
    for (size_t j = i + 1; j < count; j++) {
      double *a = waves->across + i * points, *b = waves->across + j * points;
      const double overlap = dot(a, b, points);
      const double angle = 0.5 * atan2(2 * overlap, dot(a, a, points) - dot(b, b, points));
      rotate(a, b, points, angle);
      rotate(waves->modes + i * count, waves->modes + j * count, count, angle);
      largest = fmax(largest, fabs(overlap) / (double)points);
    }
  return largest;
}

skw_status skw_waves_create(size_t harmonics, skw_waves *waves) {
  const size_t count = 2 * harmonics + 1, points = 2 * count;
  *waves = (skw_waves){.count = count,
                       .points = points,
                       .positions = skw_allocate(points, sizeof(double)),
                       .modes = skw_allocate_zeroed(count * count, sizeof(double)),
                       .energies = skw_allocate(count, sizeof(double)),
                       .across = skw_allocate(count * points, sizeof(double)),
                       .down = skw_allocate(count * points, sizeof(double))};
  if (!waves->positions || !waves->modes || !waves->energies || !waves->across || !waves->down)
    return SKW_ERROR_MEMORY;
  /* Crowded at the edges, where a least-squares fit is otherwise worst. */
  for (size_t p = 0; p < points; p++)
    waves->positions[p] = -0.5 * cos(M_PI * (double)p / (double)(points - 1));
  plain_waves(count, waves->positions, points, waves->across);
  for (size_t k = 0; k < count; k++)
    waves->modes[k * count + k] = 1;
  for (int sweep = 0; sweep < MOST_SWEEPS && orthogonalise(waves) > 1e-14; sweep++)
    ;
  for (size_t k = 0; k < count; k++) {
    const double *mode = waves->across + k * points;
    waves->energies[k] = dot(mode, mode, points) / (double)points;
  }
  transpose(waves->across, count, points, waves->down);
  return SKW_OK;
}

void skw_waves_release(skw_waves *waves) {
  double *const parts[] = {waves->positions, waves->modes, waves->energies, waves->across,
                           waves->down};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    skw_release(parts[i]);
}

static double remove_mean(double *values, size_t count) {
  double mean = 0;
  for (size_t i = 0; i < count; i++)
    mean += values[i] / (double)count;
  for (size_t i = 0; i < count; i++)
    values[i] -= mean;
  return mean;
}

/* What turns the sum over the points of values times mode i, in two dimensions, into its amplitude.
 */
static double gain_of(const skw_waves *waves, size_t i, double ridge) {
  const double energy = waves->energies[i / waves->count] * waves->energies[i % waves->count];
  return 1 / ((energy + ridge) * (double)(waves->points * waves->points));
}

/* Ridge regression, with the weakest ridge that keeps the fit from swelling. */
static void find_amplitudes(const skw_waves *waves, double variance, double *sums) {
  const size_t modes = waves->count * waves->count;
  double ridge = least_ridge;
  for (int attempt = 1; attempt < RIDGES; attempt++) {
    double power = 0;
    for (size_t i = 0; i < modes; i++)
      power += (pow(sums[i], 2) + pow(sums[modes + i], 2)) * pow(gain_of(waves, i, ridge), 2);
    if (power <= most_swelling * variance)
      break;
    ridge *= 10;
  }
  for (size_t i = 0; i < 2 * modes; i++)
    sums[i] *= gain_of(waves, i % modes, ridge);
}

skw_status skw_waves_resample(const skw_waves *waves, double *values, const skw_lattice *lattice,
                              skw_complex *gains) {
  const size_t count = waves->count, points = waves->points, area = points * points;
  const size_t columns = lattice->columns, rows = lattice->rows;
  const size_t strip = count * (points + columns + rows);
  double *amplitudes = skw_allocate(2 * count * count + 4 * strip + columns, sizeof *amplitudes);
  if (!amplitudes)
    return SKW_ERROR_MEMORY;
  double *work = amplitudes + 2 * count * count, *across = work + strip, *down = across + strip;
  double *upright = down + strip, *line = upright + strip, means[2];
  for (size_t part = 0; part < 2; part++) {
    means[part] = remove_mean(values + part * area, area);
    multiply(waves->across, values + part * area, count, points, points, work);
    multiply(work, waves->down, count, points, count, amplitudes + part * count * count);
  }
  find_amplitudes(waves, dot(values, values, 2 * area) / (double)area, amplitudes);

  plain_waves(count, lattice->l, columns, work);
  multiply(waves->modes, work, count, count, columns, across);
  plain_waves(count, lattice->m, rows, work);
  multiply(waves->modes, work, count, count, rows, upright);
  transpose(upright, count, rows, down);
  for (size_t part = 0; part < 2; part++) {
    multiply(amplitudes + part * count * count, across, count, count, columns, work);
    for (size_t y = 0; y < rows; y++) {
      multiply(down + y * count, work, 1, count, columns, line);
      for (size_t x = 0; x < columns; x++) {
        skw_complex *gain = &gains[y * columns + x];
        *(part ? &gain->im : &gain->re) = (float)(means[part] + line[x]);
      }
    }
  }
  skw_release(amplitudes);
  return SKW_OK;
}

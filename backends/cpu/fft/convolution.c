/* Linear convolution of real images.
 *
 * Only the row transforms are ever stored, of the kernel and of the image. The padding along the
 * columns exists a few columns at a time, in the cache. */
#include <string.h>

#include "fft/lines.h"

enum { COLUMNS = CPU_FFT_COLUMNS, KERNEL_LINE = COLUMNS, SPARE_LINE = 2 * COLUMNS };

/* Row transforms, laid out as [strip][row][COLUMNS] so that a strip of columns is contiguous. */
typedef struct row_spectra {
  size_t width, height; /* of the real array */
  skw_complex *strips;
} row_spectra;

struct skw_convolution {
  cpu_lines lines;
  size_t padded_width, padded_height, strip_count;
  fftwf_plan from_real, to_real, forward, backward;
  row_spectra kernel, image;
};

static skw_complex *strip_row(const row_spectra *spectra, size_t strip, size_t y) {
  return spectra->strips + (strip * spectra->height + y) * COLUMNS;
}

static void transform_rows(const skw_convolution *plan, const float *pixels, row_spectra *spectra) {
#pragma omp parallel for num_threads(plan->lines.services->threads)
  for (size_t y = 0; y < spectra->height; y++) {
    float *row = (float *)cpu_line(&plan->lines, 0);
    skw_complex *spectrum = cpu_line(&plan->lines, 1);
    memcpy(row, pixels + y * spectra->width, spectra->width * sizeof *row);
    memset(row + spectra->width, 0, (plan->padded_width - spectra->width) * sizeof *row);
    memset(spectrum + (plan->strip_count - 1) * COLUMNS, 0, COLUMNS * sizeof *spectrum);
    fftwf_execute_dft_r2c(plan->from_real, row, (fftwf_complex *)spectrum);
    for (size_t strip = 0; strip < plan->strip_count; strip++)
      memcpy(strip_row(spectra, strip, y), spectrum + strip * COLUMNS, COLUMNS * sizeof *spectrum);
  }
}

static void transform_column(const skw_convolution *plan, skw_complex *column, size_t length,
                             skw_complex *spectrum) {
  memset(column + length, 0, (plan->padded_height - length) * sizeof *column);
  cpu_line_transform(plan->forward, column, spectrum);
}

static void convolve_strip(const skw_convolution *plan, size_t strip) {
  const cpu_lines *lines = &plan->lines;
  const row_spectra *image = &plan->image, *kernel = &plan->kernel;
  skw_complex *a = cpu_line(lines, SPARE_LINE), *b = cpu_line(lines, SPARE_LINE + 1);
  cpu_lines_load(lines, 0, strip_row(image, strip, 0), COLUMNS, image->height, COLUMNS);
  cpu_lines_load(lines, KERNEL_LINE, strip_row(kernel, strip, 0), COLUMNS, kernel->height, COLUMNS);
  for (size_t x = 0; x < COLUMNS; x++) {
    transform_column(plan, cpu_line(lines, x), image->height, a);
    transform_column(plan, cpu_line(lines, KERNEL_LINE + x), kernel->height, b);
#pragma omp simd
    for (size_t k = 0; k < plan->padded_height; k++) {
      const float re = a[k].re * b[k].re - a[k].im * b[k].im;
      a[k].im = a[k].re * b[k].im + a[k].im * b[k].re;
      a[k].re = re;
    }
    cpu_line_transform(plan->backward, a, b);
    memcpy(cpu_line(lines, x), b + kernel->height / 2, image->height * sizeof *b);
  }
  cpu_lines_store(lines, 0, strip_row(image, strip, 0), COLUMNS, image->height, COLUMNS);
}

static void add_row(const skw_convolution *plan, size_t y, float scale, float *sum) {
  skw_complex *spectrum = cpu_line(&plan->lines, 0);
  float *row = (float *)cpu_line(&plan->lines, 1);
  for (size_t strip = 0; strip < plan->strip_count; strip++)
    memcpy(spectrum + strip * COLUMNS, strip_row(&plan->image, strip, y),
           COLUMNS * sizeof *spectrum);
  fftwf_execute_dft_c2r(plan->to_real, (fftwf_complex *)spectrum, row);
  row += plan->kernel.width / 2;
#pragma omp simd
  for (size_t x = 0; x < plan->image.width; x++)
    sum[x] += scale * row[x];
}

skw_status cpu_convolve(skw_convolution *convolution, skw_buffer *sum, const skw_buffer *image,
                        float scale) {
  row_spectra *spectra = &convolution->image;
  const float normalised = scale / (float)(convolution->padded_width * convolution->padded_height);
  transform_rows(convolution, cpu_data(image), spectra);
#pragma omp parallel num_threads(convolution->lines.services->threads)
  {
#pragma omp for
    for (size_t strip = 0; strip < convolution->strip_count; strip++)
      convolve_strip(convolution, strip);
#pragma omp for
    for (size_t y = 0; y < spectra->height; y++)
      add_row(convolution, y, normalised, (float *)cpu_data(sum) + y * spectra->width);
  }
  return SKW_OK;
}

void cpu_convolution_destroy(skw_convolution *convolution) {
  if (!convolution)
    return;
  const skw_services *services = convolution->lines.services;
  cpu_line_forget(convolution->from_real);
  cpu_line_forget(convolution->to_real);
  cpu_line_forget(convolution->forward);
  cpu_line_forget(convolution->backward);
  services->release(convolution->kernel.strips);
  services->release(convolution->image.strips);
  services->release(convolution->lines.scratch);
  services->release(convolution);
}

/* What wraps round falls only on the part of the result that is cut away. */
static size_t padded_side(uint32_t image, uint32_t kernel) {
  return skw_fft_size(image + kernel / 2 > kernel ? image + kernel / 2 : kernel);
}

static skw_status prepare(const skw_services *services, skw_convolution *plan) {
  const size_t columns = plan->strip_count * COLUMNS;
  const size_t longest = columns > plan->padded_height ? columns : plan->padded_height;
  SKW_TRY(cpu_lines_create(services, longest, SPARE_LINE + 2, &plan->lines));
  SKW_TRY(cpu_line_plan(&plan->lines, CPU_LINE_FROM_REAL, plan->padded_width, &plan->from_real));
  SKW_TRY(cpu_line_plan(&plan->lines, CPU_LINE_TO_REAL, plan->padded_width, &plan->to_real));
  SKW_TRY(cpu_line_plan(&plan->lines, CPU_LINE_FORWARD, plan->padded_height, &plan->forward));
  SKW_TRY(cpu_line_plan(&plan->lines, CPU_LINE_BACKWARD, plan->padded_height, &plan->backward));
  plan->kernel.strips = services->allocate(columns * plan->kernel.height, sizeof(skw_complex));
  plan->image.strips = services->allocate(columns * plan->image.height, sizeof(skw_complex));
  return plan->kernel.strips && plan->image.strips ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status cpu_convolution_create(skw_device *device, const skw_convolution_request *request,
                                  skw_convolution **created) {
  const skw_services *services = device->services;
  SKW_TRY(cpu_check_features(services, request->required));
  skw_convolution *plan = services->allocate(1, sizeof *plan);
  if (!plan)
    return SKW_ERROR_MEMORY;
  *plan = (skw_convolution){
      .padded_width = padded_side(request->width, request->kernel_width),
      .padded_height = padded_side(request->height, request->kernel_height),
      .kernel = {.width = request->kernel_width, .height = request->kernel_height},
      .image = {.width = request->width, .height = request->height},
  };
  plan->strip_count = plan->padded_width / 2 / COLUMNS + 1;
  const skw_status status = prepare(services, plan);
  if (status != SKW_OK) {
    cpu_convolution_destroy(plan);
    return status;
  }
  transform_rows(plan, cpu_data(request->kernel), &plan->kernel);
  *created = plan;
  return SKW_OK;
}

/* Batches of complex transforms, and the table of the fft group. */
#include <string.h>

#include "fft/lines.h"

struct skw_fft {
  cpu_lines lines;
  size_t width, height, batch;
  fftwf_plan rows[2], columns[2]; /* by cpu_line_kind */
};

static void destroy(skw_fft *fft) {
  if (!fft)
    return;
  for (int kind = CPU_LINE_FORWARD; kind <= CPU_LINE_BACKWARD; kind++) {
    cpu_line_forget(fft->rows[kind]);
    cpu_line_forget(fft->columns[kind]);
  }
  fft->lines.services->release(fft->lines.scratch);
  fft->lines.services->release(fft);
}

static skw_status plan(const skw_services *services, skw_fft *fft) {
  SKW_TRY(cpu_lines_create(services, fft->width > fft->height ? fft->width : fft->height,
                           CPU_FFT_COLUMNS + 1, &fft->lines));
  for (int kind = CPU_LINE_FORWARD; kind <= CPU_LINE_BACKWARD; kind++) {
    SKW_TRY(cpu_line_plan(&fft->lines, kind, fft->width, &fft->rows[kind]));
    SKW_TRY(cpu_line_plan(&fft->lines, kind, fft->height, &fft->columns[kind]));
  }
  return SKW_OK;
}

static skw_status create(skw_device *device, const skw_fft_request *request, skw_fft **created) {
  const skw_services *services = device->services;
  SKW_TRY(cpu_check_features(services, request->required));
  if (request->width == 0 || request->height == 0)
    return services->fail(SKW_ERROR_ARGUMENT, "a transform cannot have a side of 0");
  skw_fft *fft = services->allocate(1, sizeof *fft);
  if (!fft)
    return SKW_ERROR_MEMORY;
  *fft = (skw_fft){.width = request->width, .height = request->height, .batch = request->batch};
  const skw_status status = plan(services, fft);
  if (status == SKW_OK)
    *created = fft;
  else
    destroy(fft);
  return status;
}

/* Each line is transformed into the one before it, which has just become free. */
static void transform_columns(const skw_fft *fft, fftwf_plan column_plan, skw_complex *data,
                              size_t columns) {
  cpu_lines_load(&fft->lines, 1, data, fft->width, fft->height, columns);
  for (size_t x = 0; x < columns; x++)
    cpu_line_transform(column_plan, cpu_line(&fft->lines, x + 1), cpu_line(&fft->lines, x));
  cpu_lines_store(&fft->lines, 0, data, fft->width, fft->height, columns);
}

static skw_status transform(skw_fft *fft, skw_buffer *buffer, int sign) {
  const cpu_line_kind kind = sign < 0 ? CPU_LINE_FORWARD : CPU_LINE_BACKWARD;
  const size_t width = fft->width, height = fft->height;
  const size_t arrays_with_columns = height > 1 ? fft->batch : 0;
  skw_complex *data = cpu_data(buffer);
#pragma omp parallel num_threads(fft->lines.services->threads)
  {
    skw_complex *from = cpu_line(&fft->lines, 0), *to = cpu_line(&fft->lines, 1);
#pragma omp for
    for (size_t row = 0; row < height * fft->batch; row++) {
      memcpy(from, data + row * width, width * sizeof *data);
      cpu_line_transform(fft->rows[kind], from, to);
      memcpy(data + row * width, to, width * sizeof *data);
    }
#pragma omp for collapse(2)
    for (size_t array = 0; array < arrays_with_columns; array++)
      for (size_t x = 0; x < width; x += CPU_FFT_COLUMNS)
        transform_columns(fft, fft->columns[kind], data + array * width * height + x,
                          width - x < CPU_FFT_COLUMNS ? width - x : CPU_FFT_COLUMNS);
  }
  return SKW_OK;
}

const skw_fft_group cpu_fft_group = {
    .struct_size = sizeof(skw_fft_group),
    .create = create,
    .destroy = destroy,
    .transform = transform,
    .create_convolution = cpu_convolution_create,
    .destroy_convolution = cpu_convolution_destroy,
    .convolve = cpu_convolve,
};

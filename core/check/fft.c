/* Cases for the fft group. */
#include <complex.h>

#include "check/case.h"

static const double limit = 3e-6;

/* The plain transform of `count` values that lie `stride` apart. */
static void transform_line(double complex *line, size_t count, size_t stride, int sign,
                           double complex *scratch) {
  for (size_t k = 0; k < count; k++) {
    const double complex step = cexp(sign * 2 * M_PI * I * (double)k / (double)count);
    scratch[k] = 0;
    for (size_t i = count; i-- > 0;)
      scratch[k] = scratch[k] * step + line[i * stride];
  }
  for (size_t k = 0; k < count; k++)
    line[k * stride] = scratch[k];
}

static float *true_transform(skw_case *c, const skw_fft_request *shape, const float *data,
                             int sign) {
  const size_t width = shape->width, height = shape->height, count = width * height * shape->batch;
  double complex *work = skw_case_array(c, count + width + height, sizeof *work);
  for (size_t i = 0; i < count; i++)
    work[i] = data[2 * i] + I * (double)data[2 * i + 1];
  for (size_t start = 0; start < count; start += width)
    transform_line(work + start, width, 1, sign, work + count);
  for (size_t start = 0; start < count; start += width * height)
    for (size_t x = 0; x < width; x++)
      transform_line(work + start + x, height, width, sign, work + count);
  float *truth = skw_case_array(c, 2 * count, sizeof *truth);
  for (size_t i = 0; i < count; i++) {
    truth[2 * i] = (float)creal(work[i]);
    truth[2 * i + 1] = (float)cimag(work[i]);
  }
  return truth;
}

static skw_status transform(skw_case *c, int variant) {
  static const uint32_t shapes[][3] = {{210, 1, 5}, {64, 36, 2}};
  const uint32_t *shape = shapes[variant];
  const skw_fft_request request = {sizeof request, 0, shape[0], shape[1], shape[2]};
  const size_t floats = 2UL * shape[0] * shape[1] * shape[2];
  skw_fft *fft = NULL;
  SKW_TRY(c->backend->fft->create(c->device, &request, &fft));
  c->fft = fft;
  for (int sign = -1; sign <= 1; sign += 2) {
    const float *data = skw_case_noise(c, floats, -1, 1);
    skw_buffer *buffer = skw_case_buffer(c, data, floats * sizeof *data);
    SKW_CASE_TRY(c, c->backend->fft->transform(fft, buffer, sign));
    SKW_TRY(skw_case_compare(c, sign < 0 ? "sign -1" : "sign +1", buffer,
                             true_transform(c, &request, data, sign), floats, limit));
  }
  return SKW_OK;
}

static double convolved_at(const skw_convolution_request *shape, const float *image,
                           const float *kernel, long x, long y) {
  double sum = 0;
  for (long j = 0; j < shape->height; j++)
    for (long i = 0; i < shape->width; i++) {
      const long kx = shape->kernel_width / 2 + x - i, ky = shape->kernel_height / 2 + y - j;
      if (kx >= 0 && kx < shape->kernel_width && ky >= 0 && ky < shape->kernel_height)
        sum += (double)image[j * shape->width + i] * kernel[ky * shape->kernel_width + kx];
    }
  return sum;
}

static skw_status convolution(skw_case *c, int variant) {
  static const uint32_t shapes[][4] = {{38, 26, 7, 5}, {22, 34, 44, 68}};
  const uint32_t *shape = shapes[variant];
  const size_t pixels = (size_t)shape[0] * shape[1], taps = (size_t)shape[2] * shape[3];
  const float *kernel = skw_case_noise(c, taps, -1, 1);
  skw_buffer *kernel_buffer = skw_case_buffer(c, kernel, taps * sizeof *kernel);
  const skw_convolution_request request = {sizeof request, 0,        shape[0],     shape[1],
                                           shape[2],       shape[3], kernel_buffer};
  skw_convolution *created = NULL;
  SKW_CASE_TRY(c, c->backend->fft->create_convolution(c->device, &request, &created));
  c->convolution = created;
  SKW_TRY(skw_buffer_zero(c->processor, kernel_buffer, taps * sizeof *kernel));
  float *truth = skw_case_noise(c, pixels, -1, 1);
  skw_buffer *sum = skw_case_buffer(c, truth, pixels * sizeof *truth);
  for (int round = 0; round < 2; round++) {
    const float *image = skw_case_noise(c, pixels, -1, 1), scale = round ? -0.5F : 1;
    const skw_buffer *buffer = skw_case_buffer(c, image, pixels * sizeof *image);
    SKW_CASE_TRY(c, c->backend->fft->convolve(created, sum, buffer, scale));
    for (size_t i = 0; i < pixels; i++)
      truth[i] += scale * (float)convolved_at(&request, image, kernel, (long)(i % shape[0]),
                                              (long)(i / shape[0]));
    SKW_TRY(skw_case_compare(c, "the image afterwards", buffer, image, pixels, 0));
  }
  return skw_case_compare(c, "convolution", sum, truth, pixels, limit);
}

static skw_status features(skw_case *c, int variant) {
  (void)variant;
  const skw_fft_group *group = c->backend->fft;
  const skw_fft_request fft = {sizeof fft, SKW_UNKNOWN_FEATURE, 16, 1, 1};
  const skw_convolution_request request = {
      sizeof request, SKW_UNKNOWN_FEATURE, 16, 16, 1, 1, skw_case_buffer(c, NULL, sizeof(float))};
  SKW_CASE_TRY(c, skw_case_refused(group->create(c->device, &fft, &c->fft), "create"));
  return skw_case_refused(group->create_convolution(c->device, &request, &c->convolution),
                          "create_convolution");
}

const skw_case_entry skw_fft_cases[] = {
    {"fft/rows", transform, 0},
    {"fft/planes", transform, 1},
    {"fft/small kernel", convolution, 0},
    {"fft/kernel larger than the image", convolution, 1},
    {"fft/unknown features", features, 0},
    {0},
};

/* The fft group of the backend table. Include skyweft/backend.h, which includes this. */
#ifndef SKYWEFT_BACKEND_FFT_H
#define SKYWEFT_BACKEND_FFT_H

#include "skyweft/backend.h"

/* Each backend defines these for itself. */
typedef struct skw_fft skw_fft;
typedef struct skw_convolution skw_convolution;

/* `batch` arrays that follow each other, each `height` rows of `width` skw_complex. A height of 1
 * gives one-dimensional transforms. A backend must take any side with no prime factor above 7. */
typedef struct skw_fft_request {
  size_t struct_size;
  uint64_t required;
  uint32_t width, height, batch;
} skw_fft_request;

/* Images of width x height floats and a kernel, of any sizes. The backend chooses its padding. */
typedef struct skw_convolution_request {
  size_t struct_size;
  uint64_t required;
  uint32_t width, height;
  uint32_t kernel_width, kernel_height;
  const skw_buffer *kernel; /* not needed after the call */
} skw_convolution_request;

struct skw_fft_group {
  size_t struct_size;
  skw_status (*create)(skw_device *device, const skw_fft_request *request, skw_fft **fft);
  void (*destroy)(skw_fft *fft);
  /* In place and not normalised; `sign` is 1 or -1:
   *     out(j, k) = sum of in(x, y) exp(sign 2 pi i (j x / width + k y / height)) */
  skw_status (*transform)(skw_fft *fft, skw_buffer *data, int sign);

  skw_status (*create_convolution)(skw_device *device, const skw_convolution_request *request,
                                   skw_convolution **convolution);
  void (*destroy_convolution)(skw_convolution *convolution);
  /* Adds to `sum`, which is not `image`. Nothing wraps round: the kernel is zero outside itself.
   *     sum(x, y) += scale * sum of image(i, j) kernel(kernel_width / 2 + x - i,
   *                                                    kernel_height / 2 + y - j) */
  skw_status (*convolve)(skw_convolution *convolution, skw_buffer *sum, const skw_buffer *image,
                         float scale);
};

/* The least size from `least` upwards that is a multiple of 4 and has no prime factor above 7. */
static inline uint32_t skw_fft_size(uint32_t least) {
  static const uint32_t primes[] = {2, 3, 5, 7};
  for (uint32_t size = least < 4 ? 4 : (least + 3) / 4 * 4;; size += 4) {
    uint32_t rest = size;
    for (size_t p = 0; p < sizeof primes / sizeof *primes; p++)
      while (rest % primes[p] == 0)
        rest /= primes[p];
    if (rest == 1)
      return size;
  }
}

#endif

/* One-dimensional FFTW transforms of a few lines at a time, in each thread's own scratch.
 *
 * Without measuring, FFTW makes good plans for contiguous lines and poor ones for whole images. */
#ifndef SKW_CPU_FFT_LINES_H
#define SKW_CPU_FFT_LINES_H

#include <fftw3.h>

#include "cpu.h"

/* Columns are moved this many at a time, so that they use whole cache lines. */
enum { CPU_FFT_COLUMNS = 8 };

typedef enum cpu_line_kind {
  CPU_LINE_FORWARD, /* complex, with the sign -1 */
  CPU_LINE_BACKWARD,
  CPU_LINE_FROM_REAL,
  CPU_LINE_TO_REAL
} cpu_line_kind;

typedef struct cpu_lines {
  const skw_services *services;
  size_t pitch, count; /* each thread has `count` lines, `pitch` values apart */
  skw_complex *scratch;
} cpu_lines;

/* At least two lines, with room for `longest` complex values in each. */
skw_status cpu_lines_create(const skw_services *services, size_t longest, size_t count,
                            cpu_lines *lines);
/* The calling thread's line. */
skw_complex *cpu_line(const cpu_lines *lines, size_t index);

/* A plan from any line to any other. */
skw_status cpu_line_plan(const cpu_lines *lines, cpu_line_kind kind, uint32_t length,
                         fftwf_plan *plan);
void cpu_line_forget(fftwf_plan plan);

static inline void cpu_line_transform(fftwf_plan plan, skw_complex *from, skw_complex *to) {
  fftwf_execute_dft(plan, (fftwf_complex *)from, (fftwf_complex *)to);
}

/* Between `columns` columns of an array whose rows are `stride` apart, and consecutive lines. */
void cpu_lines_load(const cpu_lines *lines, size_t first, const skw_complex *from, size_t stride,
                    size_t rows, size_t columns);
void cpu_lines_store(const cpu_lines *lines, size_t first, skw_complex *to, size_t stride,
                     size_t rows, size_t columns);

skw_status cpu_convolution_create(skw_device *device, const skw_convolution_request *request,
                                  skw_convolution **created);
void cpu_convolution_destroy(skw_convolution *convolution);
skw_status cpu_convolve(skw_convolution *convolution, skw_buffer *sum, const skw_buffer *image,
                        float scale);

#endif

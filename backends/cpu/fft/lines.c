#include "fft/lines.h"

#include <omp.h>
#include <pthread.h>

/* FFTW's planner is not re-entrant. Running a plan is. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

skw_status cpu_lines_create(const skw_services *services, size_t longest, size_t count,
                            cpu_lines *lines) {
  /* An odd number of cache lines keeps neighbouring columns out of each other's cache sets. */
  const size_t pitch = ((longest + 8) / 8 | 1) * 8;
  *lines = (cpu_lines){.services = services, .pitch = pitch, .count = count};
  lines->scratch = services->allocate(pitch * count * services->threads, sizeof(skw_complex));
  return lines->scratch ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_complex *cpu_line(const cpu_lines *lines, size_t index) {
  return lines->scratch + (omp_get_thread_num() * lines->count + index) * lines->pitch;
}

skw_status cpu_line_plan(const cpu_lines *lines, cpu_line_kind kind, uint32_t length,
                         fftwf_plan *plan) {
  fftwf_complex *from = (fftwf_complex *)lines->scratch, *to = from + lines->pitch;
  const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
  pthread_mutex_lock(&planner_lock);
  if (kind == CPU_LINE_FROM_REAL)
    *plan = fftwf_plan_dft_r2c_1d((int)length, (float *)from, to, flags);
  else if (kind == CPU_LINE_TO_REAL)
    *plan = fftwf_plan_dft_c2r_1d((int)length, from, (float *)to, flags);
  else
    *plan = fftwf_plan_dft_1d((int)length, from, to,
                              kind == CPU_LINE_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, flags);
  pthread_mutex_unlock(&planner_lock);
  if (*plan)
    return SKW_OK;
  return lines->services->fail(SKW_ERROR_DEVICE, "FFTW has no plan for a length of %u", length);
}

void cpu_line_forget(fftwf_plan plan) {
  if (!plan)
    return;
  pthread_mutex_lock(&planner_lock);
  fftwf_destroy_plan(plan);
  pthread_mutex_unlock(&planner_lock);
}

void cpu_lines_load(const cpu_lines *lines, size_t first, const skw_complex *from, size_t stride,
                    size_t rows, size_t columns) {
  skw_complex *line = cpu_line(lines, first);
  for (size_t y = 0; y < rows; y++)
    for (size_t x = 0; x < columns; x++)
      line[x * lines->pitch + y] = from[y * stride + x];
}

void cpu_lines_store(const cpu_lines *lines, size_t first, skw_complex *to, size_t stride,
                     size_t rows, size_t columns) {
  const skw_complex *line = cpu_line(lines, first);
  for (size_t y = 0; y < rows; y++)
    for (size_t x = 0; x < columns; x++)
      to[y * stride + x] = line[x * lines->pitch + y];
}

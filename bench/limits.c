/* Measures what bounds this machine, with all the threads working, and prints it as JSON.
 * Compile it with -O2 -march=native -ffp-contract=fast -fopenmp. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef float vector __attribute__((vector_size(4 * LANES)));

enum { CHAINS = 12, STEPS = 1 << 25, CACHED_VECTORS = 256, TRIES = 5 };
static const size_t large_bytes = (size_t)1 << 30;

static volatile float sink = 1;

/* Each of these returns how much it did. */
static double multiply_add(void *memory) {
  (void)memory;
#pragma omp parallel
  {
    vector sums[CHAINS];
    const float factor = sink;
    for (int i = 0; i < CHAINS; i++)
      sums[i] = (vector){0} + (float)i;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
      for (int i = 0; i < CHAINS; i++)
        sums[i] = sums[i] * factor + factor;
    }
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
      if (sums[i][0] < 0)
        sink = 0;
  }
  return (double)omp_get_max_threads() * STEPS * CHAINS * LANES;
}

/* Load, multiply-add and store, in the first-level cache: what spreading a sample does. */
static double update_cache(void *memory) {
  (void)memory;
  const int rounds = STEPS / CACHED_VECTORS * 4;
#pragma omp parallel
  {
    vector cells[CACHED_VECTORS] = {0};
    const float factor = sink;
    for (int round = 0; round < rounds; round++) {
#pragma GCC unroll 16
      for (int i = 0; i < CACHED_VECTORS; i++)
        cells[i] = cells[i] * factor + factor;
      __asm__ volatile("" : : "r"(cells) : "memory");
    }
  }
  return (double)omp_get_max_threads() * rounds * CACHED_VECTORS * sizeof(vector);
}

static double update_memory(void *memory) {
  vector *cells = memory;
#pragma omp parallel for
  for (size_t i = 0; i < large_bytes / sizeof *cells; i++)
    cells[i] += 1;
  return 2.0 * (double)large_bytes;
}

static double best_rate(double (*work)(void *), void *memory) {
  double best = 0;
  for (int attempt = 0; attempt < TRIES; attempt++) {
    const double start = omp_get_wtime(), done = work(memory);
    const double rate = done / (omp_get_wtime() - start);
    best = rate > best ? rate : best;
  }
  return best;
}

int main(void) {
  void *memory =
      mmap(NULL, large_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    perror("limits");
    return EXIT_FAILURE;
  }
  (void)madvise(memory, large_bytes, MADV_HUGEPAGE);
  const double arithmetic = best_rate(multiply_add, memory),
               cache = best_rate(update_cache, memory);
  printf("{\"fma\": %.4g, \"cache_update\": %.4g, \"memory\": %.4g}\n", arithmetic, cache,
         best_rate(update_memory, memory));
  return EXIT_SUCCESS;
}

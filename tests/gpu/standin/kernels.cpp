// The very source that nvcc compiles, with CUDA's built-in names defined for the host.
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <tuple>

#include "fibers.h"
#include "kernel_list.h"
#include "standin.hpp"

#include <vector_functions.h>

namespace {

uint3 threadIdx, blockIdx, blockDim;

// Blocks run in turn, and threads change only at barriers, so plain updates are atomic.
template <class T> T replace(T *target, T value) {
  std::swap(*target, value);
  return value;
}

template <class To, class From> To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

} // namespace

using std::exp, std::fabs, std::fma, std::fmax, std::max, std::min, std::sqrt;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,bugprone-suspicious-include)
#undef __global__
#undef __device__
#undef __shared__
#undef __forceinline__
#undef __launch_bounds__
#define __global__
#define __device__
#define __shared__ static
#define __forceinline__ __inline__
#define __launch_bounds__(threads, blocks)
#define __syncthreads fibers_barrier
#define __uint_as_float same_bits<float>
#define __float_as_uint same_bits<unsigned>
#define __clz __builtin_clz
#define atomicAdd(target, term) replace(target, *(target) + (term))
#define atomicOr(target, bits) replace(target, *(target) | (bits))
#define atomicMin(target, value) replace(target, min(*(target), value))
#define atomicMax(target, value) replace(target, max(*(target), value))

#include "kernels.cu"
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,bugprone-suspicious-include)
#undef inline

namespace standin {
namespace {

const Launch *current;
const std::function<void()> *current_body;

unsigned in_order(unsigned index, unsigned count) {
  return current->reversed ? count - 1 - index : index;
}

void enter_thread(unsigned thread) {
  thread = in_order(thread, blockDim.x * blockDim.y);
  threadIdx = {thread % blockDim.x, thread / blockDim.x, 0};
}

bool run_blocks(const Launch &launch, const std::function<void()> &body) {
  current = &launch;
  current_body = &body;
  blockDim = {launch.threads[0], launch.threads[1], 1};
  bool converged = true;
  for (unsigned y = 0; y < launch.blocks[1] && converged; y++)
    for (unsigned x = 0; x < launch.blocks[0] && converged; x++) {
      blockIdx = {in_order(x, launch.blocks[0]), in_order(y, launch.blocks[1]), 0};
      converged = fibers_run(blockDim.x * blockDim.y, enter_thread, [] { (*current_body)(); });
    }
  current = nullptr;
  current_body = nullptr;
  return converged;
}

template <class T> T take_argument(void **&arguments) {
  T value;
  std::memcpy(&value, *arguments++, sizeof value); // NOLINT(bugprone-sizeof-expression)
  return value;
}

// The arguments are copied now, as cuLaunchKernel promises. Braces evaluate from left to right.
template <class... Types> Task bind(void (*kernel)(Types...), Launch launch, void **arguments) {
  const std::tuple<Types...> values{take_argument<Types>(arguments)...};
  return [=] { return run_blocks(launch, [&] { std::apply(kernel, values); }); };
}

#define ENTRY(name, width, height)                                                                 \
  {#name, {width, height}, [](const Launch &launch, void **arguments) {                            \
     return bind(name, launch, arguments);                                                         \
   }},

} // namespace

const Kernel *find_kernel(const char *name) {
  static const Kernel kernels[] = {PORTABLE_KERNELS(ENTRY)};
  for (const Kernel &kernel : kernels)
    if (std::strcmp(kernel.name, name) == 0)
      return &kernel;
  return nullptr;
}

} // namespace standin

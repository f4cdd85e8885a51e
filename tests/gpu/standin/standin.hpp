// A test-only libcuda.so.1 and libcufft that run the kernels' source on the CPU.
//
// It is strict where a GPU is: streams run late, new memory holds NaN, copies are checked against
// their allocations, and launches against the hardware's limits. docs/gpu.md lists its settings.
#ifndef SKW_STANDIN_HPP
#define SKW_STANDIN_HPP

#include <functional>
#include <mutex>

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cufft.h>

namespace standin {

// Work for a stream. False is a fault, after which the device is lost.
using Task = std::function<bool()>;

struct Launch {
  unsigned blocks[2], threads[2];
  bool reversed; // the order of the threads, and of the blocks
};

struct Kernel {
  const char *name;
  unsigned threads[2];
  Task (*bind)(const Launch &launch, void **arguments);
};

const Kernel *find_kernel(const char *name);

// SKW_STANDIN_<name> from the environment.
long setting(const char *name, long otherwise);

// Holds the one lock during a call, and gives the error, if any, that the call must return.
struct Call {
  explicit Call(const char *name, bool needs_context = true);
  std::lock_guard<std::mutex> lock;
  CUresult error = CUDA_SUCCESS;
};

#define STANDIN_CALL(...)                                                                          \
  const standin::Call call(__VA_ARGS__);                                                           \
  if (call.error != CUDA_SUCCESS)                                                                  \
  return call.error

// These need the lock.
void enqueue(CUstream stream, Task task);
void lose_device();
bool is_allocated(CUdeviceptr address, size_t bytes);

} // namespace standin
#pragma GCC visibility pop

#endif

// Streams, events, memory and launches.
//
// Work runs only when something waits for it, so a missing wait gives a wrong answer. With
// SKW_STANDIN_REVERSED=1, a stream that has never had a kernel runs at once instead, so a transfer
// that wrongly overtakes a kernel does too.
#include <climits>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>

#include "standin.hpp"

namespace {

struct Queue {
  std::deque<standin::Task> tasks;
  size_t finished = 0;
  bool computes = false;
};

struct Allocation {
  size_t bytes;
  bool on_device;
};

std::map<CUdeviceptr, Allocation> &allocations() {
  static auto *all = new std::map<CUdeviceptr, Allocation>; // outlives every exit handler
  return *all;
}

size_t device_bytes;
constexpr size_t most_poisoned = 16 << 20; // so that a large plan costs no time

} // namespace

struct CUstream_st {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

// A point in a stream.
struct CUevent_st {
  std::shared_ptr<Queue> queue;
  size_t count = 0;
};

namespace {

CUevent_st end_of(CUstream stream) {
  return {stream->queue, stream->queue->finished + stream->queue->tasks.size()};
}

bool run_until(const CUevent_st &point) {
  while (point.queue && point.queue->finished < point.count) {
    const standin::Task task = std::move(point.queue->tasks.front());
    point.queue->tasks.pop_front();
    point.queue->finished++;
    if (!task()) {
      standin::lose_device();
      return false;
    }
  }
  return true;
}

CUresult allocate(void **memory, size_t bytes, bool on_device) {
  size_t total = 0;
  cuDeviceTotalMem(&total, 0);
  if (bytes == 0)
    return CUDA_ERROR_INVALID_VALUE;
  const size_t left =
      total - (size_t(standin::setting("TAKEN", 0) + standin::setting("TAKEN_LATER", 0)) << 20);
  const size_t room = on_device ? left * standin::setting("DEVICES", 1) - device_bytes : 4 * total;
  *memory = bytes <= room ? std::malloc(bytes) : nullptr;
  if (!*memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(*memory, 0xff, std::min(bytes, most_poisoned));
  allocations()[CUdeviceptr(*memory)] = {bytes, on_device};
  device_bytes += on_device ? bytes : 0;
  return CUDA_SUCCESS;
}

void *pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

CUresult release(CUdeviceptr address, bool on_device) {
  const standin::Call call("release", false);
  const auto found = allocations().find(address);
  if (found == allocations().end() || found->second.on_device != on_device)
    std::abort();
  device_bytes -= on_device ? found->second.bytes : 0;
  allocations().erase(found);
  std::free(pointer_to(address));
  return CUDA_SUCCESS;
}

} // namespace

void standin::enqueue(CUstream stream, Task task) {
  stream->queue->tasks.push_back(std::move(task));
  if (!stream->queue->computes && setting("REVERSED", 0))
    run_until(end_of(stream));
}

bool standin::is_allocated(CUdeviceptr address, size_t bytes) {
  auto after = allocations().upper_bound(address);
  if (after == allocations().begin())
    return false;
  const auto &[start, allocation] = *--after;
  return address + bytes <= start + allocation.bytes;
}

CUresult cuStreamCreate(CUstream *stream, unsigned /*flags*/) {
  STANDIN_CALL("cuStreamCreate");
  *stream = new CUstream_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  delete stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  STANDIN_CALL("cuStreamSynchronize");
  return run_until(end_of(stream)) ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  STANDIN_CALL("cuStreamWaitEvent");
  standin::enqueue(stream, [point = *event] { return run_until(point); });
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned /*flags*/) {
  STANDIN_CALL("cuEventCreate");
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  STANDIN_CALL("cuEventRecord");
  *event = end_of(stream);
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  STANDIN_CALL("cuEventSynchronize");
  return run_until(*event) ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  STANDIN_CALL("cuMemGetInfo");
  cuDeviceTotalMem(total, 0);
  *free = *total - (size_t(standin::setting("TAKEN", 0)) << 20) -
          device_bytes / standin::setting("DEVICES", 1);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytes) {
  STANDIN_CALL("cuMemAlloc");
  void *memory = nullptr;
  const CUresult result = allocate(&memory, bytes, true);
  *dptr = CUdeviceptr(memory);
  return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytes, unsigned /*flags*/) {
  STANDIN_CALL("cuMemHostAlloc");
  return allocate(pp, bytes, false);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned /*flags*/) {
  *pdptr = CUdeviceptr(p);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return release(dptr, true);
}

CUresult cuMemFreeHost(void *p) {
  return release(CUdeviceptr(p), false);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream stream) {
  STANDIN_CALL("cuMemcpyAsync");
  if (!standin::is_allocated(dst, ByteCount) || !standin::is_allocated(src, ByteCount))
    return CUDA_ERROR_INVALID_VALUE;
  standin::enqueue(
      stream, [=] { return std::memcpy(pointer_to(dst), pointer_to(src), ByteCount) != nullptr; });
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridDimX, unsigned gridDimY,
                        unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                        unsigned blockDimZ, unsigned sharedMemBytes, CUstream stream,
                        void **kernelParams, void ** /*extra*/) {
  STANDIN_CALL("cuLaunchKernel");
  const auto *kernel = reinterpret_cast<const standin::Kernel *>(function);
  if (gridDimX == 0 || gridDimX > INT32_MAX || gridDimY == 0 || gridDimY > UINT16_MAX ||
      gridDimZ != 1 || blockDimX != kernel->threads[0] || blockDimY != kernel->threads[1] ||
      blockDimZ != 1 || sharedMemBytes != 0)
    return CUDA_ERROR_INVALID_VALUE;
  const standin::Launch launch = {
      {gridDimX, gridDimY}, {blockDimX, blockDimY}, standin::setting("REVERSED", 0) != 0};
  stream->queue->computes = true;
  static long launches;
  if (++launches > standin::setting("LAUNCHES_KEPT", LONG_MAX))
    return CUDA_SUCCESS;
  standin::enqueue(stream, kernel->bind(launch, kernelParams));
  return CUDA_SUCCESS;
}

// cuFFT, on FFTW. Like the real one at its worst, a plan needs scratch as large as its data.
#include <fftw3.h>
#include <map>
#include <vector>

#include "standin.hpp"

namespace {

struct Plan {
  std::vector<int> lengths;
  int points = 1, batch = 0;
  size_t bytes = 0;
  CUstream stream = nullptr;
  void *work = nullptr;
};

std::map<cufftHandle, Plan> &plans() {
  static auto *all = new std::map<cufftHandle, Plan>; // outlives every exit handler
  return *all;
}

bool execute(const Plan &plan, fftwf_complex *data, int sign) {
  fftwf_plan made =
      fftwf_plan_many_dft(int(plan.lengths.size()), plan.lengths.data(), plan.batch, data, nullptr,
                          1, plan.points, data, nullptr, 1, plan.points, sign, FFTW_ESTIMATE);
  fftwf_execute(made);
  fftwf_destroy_plan(made);
  return true;
}

template <class Change> cufftResult with_plan(const char *name, cufftHandle handle, Change change) {
  const standin::Call call(name);
  if (call.error != CUDA_SUCCESS)
    return CUFFT_EXEC_FAILED;
  const auto found = plans().find(handle);
  if (found == plans().end())
    return CUFFT_INVALID_PLAN;
  return change(found->second) ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

} // namespace

cufftResult cufftCreate(cufftHandle *handle) {
  const standin::Call call("cufftCreate");
  if (call.error != CUDA_SUCCESS)
    return CUFFT_SETUP_FAILED;
  static cufftHandle last;
  *handle = ++last;
  plans()[*handle] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
  const standin::Call call("cufftDestroy", false);
  return plans().erase(plan) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
  return with_plan("cufftSetAutoAllocation", plan, [&](Plan &) { return !autoAllocate; });
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *inembed,
                                long long /*in_stride*/, long long /*in_distance*/,
                                long long *onembed, long long /*out_stride*/,
                                long long /*out_distance*/, cufftType type, long long batch,
                                size_t *workSize) {
  return with_plan("cufftMakePlanMany64", plan, [&](Plan &held) {
    held.lengths.assign(n, n + rank);
    for (const int length : held.lengths)
      held.points *= length;
    held.batch = int(batch);
    *workSize = held.bytes = sizeof(cufftComplex) * held.points * batch;
    return type == CUFFT_C2C && !inembed && !onembed && held.bytes > 0;
  });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return with_plan("cufftSetStream", plan,
                   [&](Plan &held) { return (held.stream = stream) != nullptr; });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *work) {
  return with_plan("cufftSetWorkArea", plan,
                   [&](Plan &held) { return (held.work = work) != nullptr; });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *idata, cufftComplex *odata,
                         int direction) {
  return with_plan("cufftExecC2C", plan, [&](Plan &held) {
    if (idata != odata || !held.stream || !standin::is_allocated(CUdeviceptr(idata), held.bytes) ||
        !standin::is_allocated(CUdeviceptr(held.work), held.bytes))
      return false;
    standin::enqueue(held.stream, [=] {
      return execute(held, reinterpret_cast<fftwf_complex *>(idata), direction);
    });
    return true;
  });
}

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

cufftResult cufftDestroy(cufftHandle handle) {
  const standin::Call call("cufftDestroy", false);
  return plans().erase(handle) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int automatic) {
  return with_plan("cufftSetAutoAllocation", handle, [&](Plan &) { return !automatic; });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *lengths,
                                long long *in_embedding, long long /*in_stride*/,
                                long long /*in_distance*/, long long *out_embedding,
                                long long /*out_stride*/, long long /*out_distance*/,
                                cufftType type, long long batch, size_t *work_bytes) {
  return with_plan("cufftMakePlanMany64", handle, [&](Plan &plan) {
    plan.lengths.assign(lengths, lengths + rank);
    for (const int length : plan.lengths)
      plan.points *= length;
    plan.batch = int(batch);
    *work_bytes = plan.bytes = sizeof(cufftComplex) * plan.points * batch;
    return type == CUFFT_C2C && !in_embedding && !out_embedding && plan.bytes > 0;
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return with_plan("cufftSetStream", handle,
                   [&](Plan &plan) { return (plan.stream = stream) != nullptr; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *work) {
  return with_plan("cufftSetWorkArea", handle,
                   [&](Plan &plan) { return (plan.work = work) != nullptr; });
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int sign) {
  return with_plan("cufftExecC2C", handle, [&](Plan &plan) {
    if (in != out || !plan.stream || !standin::is_allocated(CUdeviceptr(in), plan.bytes) ||
        !standin::is_allocated(CUdeviceptr(plan.work), plan.bytes))
      return false;
    standin::enqueue(plan.stream,
                     [=] { return execute(plan, reinterpret_cast<fftwf_complex *>(in), sign); });
    return true;
  });
}

/* As much of OpenCL C as kernels_cl/ uses, in CUDA. Include it after every other header. */
#ifndef SKW_DIALECT_H
#define SKW_DIALECT_H

#include <limits.h>
#include <math.h>

typedef unsigned char uchar;
typedef unsigned int uint;

/* Without the second bound, ptxas may spill a register to fill a multiprocessor with blocks. */
#define KERNEL(width, height) extern "C" __global__ void __launch_bounds__((width) * (height), 2)
#define __global
#define __local __shared__
#define IN_LOCAL
#define WITH_LOCAL
#define inline __device__ __forceinline__

#define barrier(fences) __syncthreads()

static inline size_t get_local_id(int dimension) {
  return dimension ? threadIdx.y : threadIdx.x;
}

static inline size_t get_group_id(int dimension) {
  return dimension ? blockIdx.y : blockIdx.x;
}

static inline size_t get_global_id(int dimension) {
  return get_group_id(dimension) * (dimension ? blockDim.y : blockDim.x) + get_local_id(dimension);
}

static inline float as_float(uint bits) {
  return __uint_as_float(bits);
}

static inline uint as_uint(float value) {
  return __float_as_uint(value);
}

#define atomic_add atomicAdd
#define atomic_or atomicOr
#define atomic_min atomicMin
#define atomic_max atomicMax
#define clz __clz

#define HAVE_FLOAT_ATOMICS
static inline void atomic_add_float(float *target, float term) {
  atomicAdd(target, term);
}

static inline float2 operator+(float2 a, float2 b) {
  return make_float2(a.x + b.x, a.y + b.y);
}

static inline float2 operator-(float2 a, float2 b) {
  return make_float2(a.x - b.x, a.y - b.y);
}

static inline float2 operator*(float2 a, float b) {
  return make_float2(a.x * b, a.y * b);
}

#endif

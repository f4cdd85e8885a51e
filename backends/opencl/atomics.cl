/* The driver's own float atomics, in place of arithmetic.cl's loop of compare-and-swap. */
#define HAVE_FLOAT_ATOMICS

static inline void atomic_add_float(__global float *target, float term) {
#ifdef INLINE_PTX
  float before;
  asm volatile("atom.global.add.f32 %0, [%1], %2;"
               : "=f"(before)
               : "l"(target), "f"(term)
               : "memory");
#else
  atomic_fetch_add_explicit((volatile __global atomic_float *)target, term, memory_order_relaxed,
                            memory_scope_device);
#endif
}

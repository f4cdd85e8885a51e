/* Real factors on an image, and on samples. */

/* Lagrange's weights for the points -1, 0, 1 and 2. */
static inline void cubic_weights(uint phase, uint stride, float *weights) {
  const float t = (float)phase / (float)stride;
  weights[0] = -t * (t - 1.0f) * (t - 2.0f) * (1.0f / 6.0f);
  weights[1] = (t + 1.0f) * (t - 1.0f) * (t - 2.0f) * 0.5f;
  weights[2] = -(t + 1.0f) * t * (t - 2.0f) * 0.5f;
  weights[3] = (t + 1.0f) * t * (t - 1.0f) * (1.0f / 6.0f);
}

KERNEL(BLOCK, BLOCK)
scale_pixels(__global const float *factors, __global const float *from, __global float *to,
             factor_parameters p) {
  const uint x = get_global_id(0), y = get_global_id(1);
  if (x >= p.width || y >= p.height)
    return;
  float across[4], down[4], factor = 0.0f;
  cubic_weights(x % p.stride, p.stride, across);
  cubic_weights(y % p.stride, p.stride, down);
  const size_t corner = (size_t)p.first + (size_t)(y / p.stride) * p.columns + x / p.stride;
  for (uint j = 0; j < 4; j++)
    for (uint i = 0; i < 4; i++)
      factor += down[j] * across[i] * factors[corner + j * p.columns + i];
  const size_t pixel = (size_t)y * p.width + x;
  to[pixel] = (p.accumulate ? to[pixel] : 0.0f) + factor * from[pixel];
}

KERNEL(GROUP, 1)
scale_values(__global const float *factors, __global const uint *places,
             __global const float2 *from, __global float2 *to, factor_parameters p) {
  const size_t s = get_global_id(0);
  if (s >= p.width)
    return;
  const float2 term = from[s] * factors[(size_t)p.first + places[s]];
  to[s] = p.accumulate ? to[s] + term : term;
}

/* Visibilities of points and Gaussians, by the direct sum. */

#define SOURCES_PER_SUM 64 /* a second sum keeps the rounding of a long list small */

static inline wide wide_dot(wide a, wide x, wide b, wide y) {
  return wide_sum(wide_product(a, x), wide_product(b, y));
}

/* A work-item takes one row and a few channels, which share each source's path difference. */
KERNEL(GROUP, 1)
predict_sources(__global const wide *uvw, __global const wide *wavenumbers,
                __global const source_terms *sources, __global const float *fluxes,
                __global float2 *values, source_parameters p) {
  const uint runs = (p.channels + CHANNELS_PER_ITEM - 1) / CHANNELS_PER_ITEM;
  const uint item = get_global_id(0), first = item % runs * CHANNELS_PER_ITEM;
  if (item / runs >= p.rows)
    return;
  const size_t row = p.first_row + item / runs;
  const wide u = uvw[3 * row], v = uvw[3 * row + 1], w = uvw[3 * row + 2];
  values += row * p.channels + first;

  for (uint start = 0; start < p.sources; start += SOURCES_PER_SUM) {
    float2 sums[CHANNELS_PER_ITEM];
#pragma unroll
    for (uint c = 0; c < CHANNELS_PER_ITEM; c++)
      sums[c] = complex_of(0.0f, 0.0f);
    for (uint s = start; s < min(start + SOURCES_PER_SUM, p.sources); s++) {
      const source_terms source = sources[s];
      const wide path = wide_sum(wide_dot(source.l, u, source.m, v), wide_product(source.n, w));
      const float along = wide_value(wide_dot(source.a, u, source.b, v)), across = source.c * v.hi;
      const float extent = along * along + across * across;
#pragma unroll
      for (uint c = 0; c < CHANNELS_PER_ITEM; c++) {
        const uint channel = min(first + c, p.channels - 1);
        const wide k = wavenumbers[channel];
        float flux = fluxes[(size_t)s * p.channels + channel];
        if (extent != 0.0f)
          flux *= exp(-extent * k.hi * k.hi);
        sums[c] = sums[c] + phasor_of(wide_product(path, k)) * flux;
      }
    }
#pragma unroll
    for (uint c = 0; c < CHANNELS_PER_ITEM; c++)
      if (first + c < p.channels)
        values[c] = start ? values[c] + sums[c] : sums[c];
  }
}

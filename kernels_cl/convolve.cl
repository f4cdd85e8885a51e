/* What a convolution does between its transforms. */

KERNEL(BLOCK, BLOCK)
pad_image(__global const float *image, __global float2 *padded, padding_parameters p) {
  const int i = get_global_id(0), j = get_global_id(1);
  if (i >= (int)p.padded_width || j >= (int)p.padded_height)
    return;
  const int x = p.centre_x + (i <= p.right ? i : i - (int)p.padded_width);
  const int y = p.centre_y + (j <= p.top ? j : j - (int)p.padded_height);
  const bool inside = x >= 0 && x < (int)p.width && y >= 0 && y < (int)p.height;
  padded[(size_t)j * p.padded_width + i] =
      complex_of(inside ? p.scale * image[(size_t)y * p.width + x] : 0.0f, 0.0f);
}

KERNEL(BLOCK, BLOCK)
multiply_spectra(__global const float2 *factor, __global float2 *padded, padding_parameters p) {
  const size_t cell = get_global_id(1) * p.padded_width + get_global_id(0);
  if (get_global_id(0) < p.padded_width && get_global_id(1) < p.padded_height)
    padded[cell] = times(padded[cell], factor[cell]);
}

KERNEL(BLOCK, BLOCK)
add_padded(__global const float2 *padded, __global float *sum, padding_parameters p) {
  const size_t x = get_global_id(0), y = get_global_id(1);
  if (x < p.width && y < p.height)
    sum[y * p.width + x] += p.scale * padded[y * p.padded_width + x].x;
}

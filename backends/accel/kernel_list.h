/* Every kernel of kernels_cl/, as X(name, group width, group height). */
#ifndef SKW_ACCEL_KERNEL_LIST_H
#define SKW_ACCEL_KERNEL_LIST_H

/* Of no use to drivers that report `is_cpu`, which would be slow to compile them. */
#define GPU_KERNELS(X)                                                                             \
  X(pack_list, GROUP, 1)                                                                           \
  X(pack_psf, GROUP, 1) X(clean_strongest, GROUP, 1) X(renew_lists, SLICE, SHARES)

#define PORTABLE_KERNELS(X)                                                                        \
  GPU_KERNELS(X)                                                                                   \
  X(zero_words, GROUP, 1)                                                                          \
  X(load_samples, GROUP, 1)                                                                        \
  X(store_samples, GROUP, 1)                                                                       \
  X(spread_patches, SPREAD_GROUP, 1)                                                               \
  X(degrid_patches, GROUP, 1)                                                                      \
  X(collapse_towers, GROUP, 1)                                                                     \
  X(raise_towers, GROUP, 1)                                                                        \
  X(sum_samples, GROUP, 1)                                                                         \
  X(sum_pixels, IDG_RUN, 1)                                                                        \
  X(add_subgrids, BLOCK, BLOCK)                                                                    \
  X(cut_subgrids, BLOCK, BLOCK)                                                                    \
  X(pad_lines, BLOCK, BLOCK)                                                                       \
  X(crop_lines, BLOCK, BLOCK)                                                                      \
  X(lines_to_image, BLOCK, BLOCK)                                                                  \
  X(image_to_lines, BLOCK, BLOCK)                                                                  \
  X(predict_sources, GROUP, 1)                                                                     \
  X(scale_pixels, BLOCK, BLOCK)                                                                    \
  X(scale_values, GROUP, 1)                                                                        \
  X(pad_image, BLOCK, BLOCK)                                                                       \
  X(multiply_spectra, BLOCK, BLOCK)                                                                \
  X(add_padded, BLOCK, BLOCK)                                                                      \
  X(filter_raster, BLOCK, BLOCK)                                                                   \
  X(join_plane, GROUP, 1)                                                                          \
  X(block_maxima, BLOCK, BLOCK)                                                                    \
  X(select_points, BLOCK, BLOCK)                                                                   \
  X(count_keys, GROUP, 1)                                                                          \
  X(choose_digit, GROUP, 1)                                                                        \
  X(gather_points, GROUP, 1)                                                                       \
  X(stamp_shapes, GROUP, 1)                                                                        \
  X(minor_loop, GROUP, 1)                                                                          \
  X(subtract_components, GROUP, 1)

/* Only for drivers that report `is_cpu`. */
#define CPU_KERNELS(X) X(spread_bricks, 1, 1) X(degrid_bricks, 1, 1) X(minor_loop_alone, 1, 1)

#endif

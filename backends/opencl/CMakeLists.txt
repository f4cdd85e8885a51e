option(SKW_OPENCL "Build the OpenCL backend if its libraries are found" ON)
if(SKW_OPENCL)
  pkg_check_modules(OPENCL QUIET IMPORTED_TARGET OpenCL clFFT)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT vkfft VkFFT)
endif()
if(NOT SKW_OPENCL OR NOT OPENCL_FOUND OR NOT VKFFT_INCLUDE_DIR)
  message(STATUS "The opencl backend is left out: it needs SKW_OPENCL=ON, OpenCL, VkFFT and clFFT "
                 "(ocl-icd-opencl-dev, libvkfft-dev, libclfft-dev)")
  return()
endif()

include(../accel/Accel.cmake)
skw_add_accel_backend(opencl)
target_link_libraries(skyweft-backend-opencl PRIVATE PkgConfig::OPENCL ${CMAKE_DL_LIBS})
target_include_directories(skyweft-backend-opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
target_compile_definitions(skyweft-backend-opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
# VkFFT is 30,000 lines that only print source code. Optimising or instrumenting them takes minutes.
set_source_files_properties(vkfft.c PROPERTIES COMPILE_OPTIONS "-O0;-g0;-fno-sanitize=all")

# The program is these files end to end, each after those whose functions it calls.
set(kernels ${PROJECT_SOURCE_DIR}/kernels_cl)
set(parts parameters.h arithmetic.cl convolve.cl lines.cl rasters.cl samples.cl sources.cl
          factors.cl towers.cl idg.cl minor.cl spread.cl)
list(TRANSFORM parts PREPEND ${kernels}/)
set(program ${CMAKE_CURRENT_BINARY_DIR}/program.cl)
add_custom_command(OUTPUT ${program} DEPENDS ${parts}
                   COMMAND ${CMAKE_COMMAND} -E cat ${parts} > ${program} VERBATIM)
skw_embed(kernels.c ATOMICS_FILE ${CMAKE_CURRENT_SOURCE_DIR}/atomics.cl)
skw_embed(kernels.c PORTABLE_FILE ${program})
skw_embed(kernels.c GPU_FILE ${kernels}/rounds.cl)
skw_embed(kernels.c CPU_FILE ${kernels}/cpu_shapes.cl)

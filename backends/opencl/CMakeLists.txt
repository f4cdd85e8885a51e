option(SKW_OPENCL "Build the OpenCL backend if its libraries are found" ON)
if(SKW_OPENCL)
  pkg_check_modules(OPENCL QUIET IMPORTED_TARGET OpenCL clFFT)
endif()
if(NOT SKW_OPENCL OR NOT OPENCL_FOUND)
  message(STATUS "The opencl backend is left out: it needs SKW_OPENCL=ON, OpenCL and clFFT "
                 "(ocl-icd-opencl-dev, libclfft-dev)")
  return()
endif()

include(../accel/Accel.cmake)
skw_add_accel_backend(opencl)
target_link_libraries(skyweft-backend-opencl PRIVATE PkgConfig::OPENCL)
target_compile_definitions(skyweft-backend-opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)

# The program is these files end to end, each after those whose functions it calls.
set(parts parameters.h arithmetic.cl convolve.cl lines.cl rasters.cl samples.cl sources.cl
          towers.cl idg.cl minor.cl spread.cl cpu_shapes.cl)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/kernels_cl/)
set(program ${CMAKE_CURRENT_BINARY_DIR}/program.cl)
add_custom_command(OUTPUT ${program} DEPENDS ${parts}
                   COMMAND ${CMAKE_COMMAND} -E cat ${parts} > ${program} VERBATIM)
skw_embed(program.c PROGRAM_FILE ${program})

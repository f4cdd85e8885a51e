# The stand-in CUDA driver. With LD_LIBRARY_PATH=<build>/standin, the real plugin runs on the CPU.
if(NOT TARGET skyweft-backend-cuda)
  return()
endif()
find_package(CUDAToolkit QUIET)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)
find_file(CUFFT_HEADER cufft.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
file(STRINGS ${CUFFT_HEADER} cufft_major REGEX "define CUFFT_VER_MAJOR")
string(REGEX MATCH "[0-9]+" cufft_major "${cufft_major}")

function(add_standin name version)
  add_library(${name}-standin SHARED ${ARGN})
  target_include_directories(${name}-standin SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_options(${name}-standin PRIVATE -Wl,-z,defs)
  set_target_properties(${name}-standin PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin)
endfunction()

add_standin(cuda 1 standin/devices.cpp standin/streams.cpp standin/kernels.cpp standin/fibers.c)
target_include_directories(cuda-standin PRIVATE
  ${PROJECT_SOURCE_DIR}/backends/accel ${PROJECT_SOURCE_DIR}/kernels_cu)
set_source_files_properties(standin/fibers.c PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")
# Oclgrind checks the kernels' accesses, so the sanitizers would only slow them.
set_source_files_properties(standin/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-unknown-pragmas;-fno-strict-aliasing;-O2;-fno-sanitize=all")

add_standin(cufft ${cufft_major} standin/cufft.cpp)
target_link_libraries(cufft-standin PRIVATE cuda-standin PkgConfig::FFTW)

add_dependencies(test-gpu-cuda cufft-standin skyweft-backend-cuda)
target_compile_definitions(test-gpu-cuda PRIVATE "STANDIN_CUFFT=\"$<TARGET_FILE:cufft-standin>\"")

option(SKW_CUDA "Build the CUDA backend if the toolkit is found" ON)
set(SKW_CUDA_ARCHITECTURES "" CACHE STRING
    "Such as 80;90. Empty for machine code that covers all that the compiler knows, from sm_60")
set(SKW_CUDA_HOST_COMPILER "" CACHE FILEPATH "For nvcc, which refuses a compiler newer than itself")
set(SKW_CUDA_NVRTC_11 "" CACHE FILEPATH
    "CUDA 11.8's libnvrtc, to compile the kernels for old drivers and cards in place of nvcc")
if(SKW_CUDA)
  find_package(CUDAToolkit 11 QUIET)
endif()
if(NOT SKW_CUDA OR NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cufft)
  message(STATUS "The cuda backend is left out: it needs SKW_CUDA=ON and the CUDA toolkit, "
                 "with nvcc and cuFFT")
  return()
endif()

# Code for sm_X0 runs on all of generation X, so only the first of each generation is needed.
set(architectures ${SKW_CUDA_ARCHITECTURES})
if(NOT architectures AND SKW_CUDA_NVRTC_11)
  set(architectures 60 70 75 80 90)
elseif(NOT architectures)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" architectures "${known}")
  list(FILTER architectures INCLUDE REGEX "^(75|[6-9]0|[1-9][0-9]0)$")
endif()
list(SORT architectures COMPARE NATURAL)
list(GET architectures 0 oldest)
if(SKW_SANITIZE) # the sanitizers see only host code
  set(architectures ${oldest})
endif()

# The kernels need nothing newer than the oldest card has, so its PTX is the source of all the
# machine code, and is kept for later cards.
list(TRANSFORM architectures PREPEND sm_ OUTPUT_VARIABLE codes)
list(JOIN codes "," codes)
set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels_c[lu]/*)
# The compiler's report of registers is kept for the tests, and shown only if it fails.
set(report ${CMAKE_CURRENT_BINARY_DIR}/kernels.txt)
set(source ${PROJECT_SOURCE_DIR}/kernels_cu/kernels.cu)
if(SKW_CUDA_NVRTC_11)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/compile_kernels.py)
  add_custom_command(OUTPUT ${image} DEPENDS ${kernels} ${script} VERBATIM
    COMMAND python3 ${script} ${SKW_CUDA_NVRTC_11} ${source} ${image} ${architectures})
  set(image_facts IMAGE_IS_LIST=1 IMAGE_CUDA_MAJOR=11)
else()
  list(TRANSFORM SKW_CUDA_HOST_COMPILER PREPEND -ccbin= OUTPUT_VARIABLE host_compiler)
  add_custom_command(OUTPUT ${image} BYPRODUCTS ${report} DEPENDS ${kernels} VERBATIM
    COMMAND sh -c [["$@" >"$0" 2>&1 || { cat "$0"; exit 1; }]] ${report}
            ${CUDAToolkit_NVCC_EXECUTABLE} ${host_compiler} -fatbin -lineinfo --resource-usage
            -arch=compute_${oldest} -code=${codes},compute_${oldest} -o ${image} ${source})
  set(image_facts IMAGE_IS_LIST=0 IMAGE_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()
skw_embed(kernels.c IMAGE_FILE ${image})

# The driver and cuFFT are opened at run time, so that the module can say which is missing.
include(../accel/Accel.cmake)
skw_add_accel_backend(cuda)
target_include_directories(skyweft-backend-cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(skyweft-backend-cuda PRIVATE ${image_facts}
  OLDEST_ARCHITECTURE=${oldest} "TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
target_link_libraries(skyweft-backend-cuda PRIVATE ${CMAKE_DL_LIBS})

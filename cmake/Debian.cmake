# Debian packages, from `cpack --config build/CPackConfig.cmake`: skyweft, and one for each optional
# component, so that nobody has to install OpenCL or MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "the skyweft authors" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_SOURCE_GENERATOR OFF)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Finish.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL runtime development manual ${SKW_OPTIONAL_COMPONENTS})
foreach(component RUNTIME DEVELOPMENT MANUAL)
  set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME skyweft)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
    "skyweft turns visibilities into deconvolved FITS images, and sky models back\n"
    "into visibilities. It takes WSClean's flags. This package has the command,\n"
    "the C library with its headers, the CPU backend and the readers.")
list(JOIN CPACK_DEBIAN_MAIN_DESCRIPTION "" CPACK_DEBIAN_MAIN_DESCRIPTION)
list(TRANSFORM SKW_OPTIONAL_COMPONENTS PREPEND skyweft- OUTPUT_VARIABLE optional_packages)
list(JOIN optional_packages ", " CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS)

foreach(component OPENCL CUDA MPI)
  set(CPACK_DEBIAN_${component}_PACKAGE_DEPENDS "skyweft (= ${PROJECT_VERSION})")
endforeach()
set(CPACK_DEBIAN_OPENCL_DESCRIPTION "The OpenCL backend. It needs the OpenCL driver of a device.")
set(CPACK_DEBIAN_OPENCL_PACKAGE_SUGGESTS opencl-icd)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The CUDA backend. It opens NVIDIA's driver and cuFFT when it runs.")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The plugin that shares a job among the ranks of mpirun.")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

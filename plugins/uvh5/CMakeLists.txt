pkg_check_modules(UVH5 QUIET IMPORTED_TARGET hdf5 erfa liblzf)
if(NOT UVH5_FOUND)
  message(STATUS "HDF5, ERFA or liblzf was not found: building without UVH5")
  return()
endif()
find_package(Threads REQUIRED)
skw_add_module(reader uvh5 centres.c format.c header.c phasing.c storage.c)
target_link_libraries(skyweft-reader-uvh5 PRIVATE PkgConfig::UVH5 Threads::Threads)
# Debian keeps HDF5 in a folder of its own. As for the command, one path serves before and after
# installing.
set_target_properties(skyweft-reader-uvh5 PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

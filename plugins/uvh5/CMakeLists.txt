pkg_check_modules(UVH5 QUIET IMPORTED_TARGET hdf5 erfa liblzf)
if(NOT UVH5_FOUND)
  message(STATUS "HDF5 or liblzf was not found: building without UVH5 and H5parm")
  return()
endif()
find_package(Threads REQUIRED)
skw_add_module(reader uvh5 centres.c format.c h5parm_read.c h5parm_table.c h5parm_write.c
               header.c meaning.c phasing.c storage.c)
target_link_libraries(skyweft-reader-uvh5 PRIVATE PkgConfig::UVH5 Threads::Threads)

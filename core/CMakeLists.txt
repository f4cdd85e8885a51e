pkg_check_modules(CORE_LIBRARIES REQUIRED IMPORTED_TARGET
                  cfitsio erfa hwloc jansson>=2.12 libpng yaml-0.1)
find_path(LTDL_INCLUDE ltdl.h)
find_library(LTDL_LIBRARY ltdl)
if(NOT LTDL_INCLUDE OR NOT LTDL_LIBRARY)
  message(FATAL_ERROR "libltdl was not found: install libltdl-dev, or libtool-ltdl-devel")
endif()

# The objects are a target of their own, so that tests can reach what the library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(skyweft-objects OBJECT)
skw_add_sources(skyweft-objects ${sources})
list(FILTER sources INCLUDE REGEX "/(gridding/(tiling|compress)/[^/]*|api/plan_[^/]*)$")
list(FILTER sources EXCLUDE REGEX "/(idg|baselines|tracks|runs_simd)\\.c$")
skw_add_sources(skyweft-objects DOUBLE gridding/double_names.h ${sources})
target_include_directories(skyweft-objects PUBLIC include .)
target_include_directories(skyweft-objects SYSTEM PRIVATE ${LTDL_INCLUDE})
target_link_libraries(skyweft-objects PUBLIC OpenMP::OpenMP_C PkgConfig::CORE_LIBRARIES
                      ${LTDL_LIBRARY} m ${CMAKE_DL_LIBS})

set_source_files_properties(runtime/context.c PROPERTIES
  COMPILE_DEFINITIONS SKW_VERSION="${PROJECT_VERSION}")
skw_embed(report/page.c PARTS_FILE ${CMAKE_CURRENT_SOURCE_DIR}/report/page.html)
skw_embed(report/page.c STYLE_FILE ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)

add_library(skyweft-static STATIC EXCLUDE_FROM_ALL)
target_link_libraries(skyweft-static PUBLIC skyweft-objects)

add_library(skyweft SHARED)
target_link_libraries(skyweft PRIVATE skyweft-objects)
target_include_directories(skyweft PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

add_executable(skyweft-command cli/main.c)
target_include_directories(skyweft-command PRIVATE . include)
target_compile_definitions(skyweft-command PRIVATE SKW_LIBRARY="$<TARGET_SONAME_FILE_NAME:skyweft>")
target_link_libraries(skyweft-command PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(skyweft-command skyweft)
if(SKW_SANITIZE)
  # A sanitizer calls dlopen on the command's behalf, and so sees its RPATH but not its RUNPATH.
  target_link_options(skyweft-command PRIVATE -Wl,--disable-new-dtags)
endif()
set_target_properties(skyweft-command PROPERTIES OUTPUT_NAME skyweft)

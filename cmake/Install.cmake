# The library goes to lib/ and its plugins to lib/skyweft/, where it seeks them. Every path from one
# installed file to another is relative, so that the installed tree can be moved.
include(CMakePackageConfigHelpers)

get_property(modules GLOBAL PROPERTY SKW_MODULES)
add_custom_target(product DEPENDS skyweft skyweft-command ${modules})

# A plugin needs the headers, and must not link the library.
add_library(skyweft-plugin INTERFACE)
set_target_properties(skyweft-plugin PROPERTIES EXPORT_NAME plugin)
target_link_options(skyweft-plugin INTERFACE -Wl,-z,nodelete -Wl,-z,defs)

# Libraries from outside the system's folders are found where the build found them. One path serves
# the build tree too. CMake would otherwise pad that one with an empty entry, which makes the loader
# search the current directory.
set_target_properties(skyweft skyweft-command ${modules} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET skyweft-command APPEND PROPERTY INSTALL_RPATH
  "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib")
set_target_properties(skyweft PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The component "runtime", and one for each module that needs a driver or a large library.
install(TARGETS skyweft skyweft-plugin EXPORT skyweft
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS skyweft-command COMPONENT runtime)
install(FILES LICENSE TYPE DOC COMPONENT runtime)
set(SKW_OPTIONAL_COMPONENTS)
foreach(module IN LISTS modules)
  set(component runtime)
  if(module MATCHES "-(opencl|cuda|mpi)$")
    set(component ${CMAKE_MATCH_1})
    list(APPEND SKW_OPTIONAL_COMPONENTS ${component})
  endif()
  install(TARGETS ${module}
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/skyweft COMPONENT ${component})
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(DIRECTORY core/include/skyweft TYPE INCLUDE)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/skyweft)
install(EXPORT skyweft NAMESPACE skyweft:: FILE skyweft-config.cmake DESTINATION ${package})
write_basic_package_version_file(skyweft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/skyweft-config-version.cmake DESTINATION ${package})
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/skyweft.pc.in skyweft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/skyweft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME manual)
install(DIRECTORY docs TYPE DOC)

# Installs what `skyweft SUBCOMMAND` prints.
function(skw_install_printed subcommand path)
  get_filename_component(name ${path} NAME)
  get_filename_component(folder ${path} DIRECTORY)
  set(printed ${PROJECT_BINARY_DIR}/${subcommand}.txt)
  add_custom_command(OUTPUT ${printed} DEPENDS skyweft-command skyweft VERBATIM
                     COMMAND skyweft-command ${subcommand} > ${printed})
  add_custom_target(skyweft-${subcommand} ALL DEPENDS ${printed})
  add_dependencies(product skyweft-${subcommand})
  install(FILES ${printed} DESTINATION ${folder} RENAME ${name})
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The man page and the completion are left out: they need "
                 "CMAKE_CROSSCOMPILING_EMULATOR, or `skyweft manual` and `skyweft completion` later")
else()
  skw_install_printed(manual ${CMAKE_INSTALL_MANDIR}/man1/skyweft.1)
  skw_install_printed(completion ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/skyweft)
endif()

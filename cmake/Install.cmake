# The library goes to lib/ and its plugins to lib/skyweft/, where it seeks them.
include(CMakePackageConfigHelpers)

get_property(modules GLOBAL PROPERTY SKW_MODULES)
add_custom_target(product DEPENDS skyweft skyweft-command ${modules})

# A plugin needs the headers, and must not link the library.
add_library(skyweft-plugin INTERFACE)
set_target_properties(skyweft-plugin PROPERTIES EXPORT_NAME plugin)
target_link_options(skyweft-plugin INTERFACE -Wl,-z,nodelete -Wl,-z,defs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# One path serves the build tree too. CMake would otherwise pad that one with an empty entry, which
# makes the loader search the current directory.
set_target_properties(skyweft-command PROPERTIES
  INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib" BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(skyweft PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

install(TARGETS skyweft skyweft-plugin EXPORT skyweft
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS skyweft-command)
install(TARGETS ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/skyweft)
install(DIRECTORY core/include/skyweft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/skyweft)
install(EXPORT skyweft NAMESPACE skyweft:: FILE skyweft-config.cmake DESTINATION ${package})
write_basic_package_version_file(skyweft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/skyweft-config-version.cmake DESTINATION ${package})

# Paths are relative to the file itself, so that the installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/skyweft.pc.in skyweft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/skyweft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

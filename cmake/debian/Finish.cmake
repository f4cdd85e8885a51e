# Run by CPack on the staged packages: adds what Debian asks for, and a plain prefix does not.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE LICENSE)
file(GLOB staged RELATIVE ${CPACK_TEMPORARY_DIRECTORY} ${CPACK_TEMPORARY_DIRECTORY}/*)
foreach(part IN LISTS staged)
  string(REPLACE "-main" "" package skyweft-${part})
  set(share ${CPACK_TEMPORARY_DIRECTORY}/${part}/usr/share)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/copyright.in ${share}/doc/${package}/copyright
                 @ONLY NO_SOURCE_PERMISSIONS)
  if(EXISTS ${share}/man/man1/skyweft.1)
    execute_process(COMMAND gzip -9n ${share}/man/man1/skyweft.1 COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

# Each tests/<area>/test_*.c is a Criterion program. The other C files of its folder are linked in.
pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(NOT CRITERION_FOUND)
  message(STATUS "Criterion was not found: the tests are left out")
  return()
endif()

# The programs hold the core themselves, and like the library they seek plugins beside themselves.
file(CREATE_LINK ../lib/skyweft ${CMAKE_CURRENT_BINARY_DIR}/skyweft SYMBOLIC)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(skyweft-test-support STATIC ${support})
target_include_directories(skyweft-test-support PUBLIC .)
target_compile_definitions(skyweft-test-support PUBLIC
  SKW_BUILD_DIR="${PROJECT_BINARY_DIR}" SKW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(skyweft-test-support PUBLIC skyweft-static PkgConfig::CRITERION)

# Leaks and undefined behaviour would otherwise pass. Spinning threads would starve other tests.
# LeakSanitizer can crash on the thread-local storage of a plugin, unless it is told not to track it.
# LLVM gives the thread that opens PoCL a signal stack, which ASan would take for its own.
# Of the OpenCL drivers that a machine may have, the tests open only PoCL: others leak in their own ways.
set(asan abort_on_error=1:new_delete_type_mismatch=0:allocator_may_return_null=1)
set(SKW_TEST_ENVIRONMENT
  OMP_WAIT_POLICY=passive
  OCL_ICD_VENDORS=pocl.icd
  ASAN_OPTIONS=${asan}:intercept_tls_get_addr=0:use_sigaltstack=0
  UBSAN_OPTIONS=print_stacktrace=1
  LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt)

file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
if(SKW_SANITIZE) # these check the tree, the packages and the manual, and reach no code of their own
  list(FILTER programs EXCLUDE REGEX "/(layers/|install/|cli/test_examples|gpu/test_oclgrind)[^/]*$")
endif()
foreach(program IN LISTS programs)
  get_filename_component(folder ${program} DIRECTORY)
  get_filename_component(area ${folder} NAME)
  get_filename_component(name ${program} NAME_WE)
  string(REPLACE "test_" "test-${area}-" target ${name})

  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  if(helpers AND NOT TARGET ${area}-test-helpers)
    add_library(${area}-test-helpers STATIC ${helpers})
    target_link_libraries(${area}-test-helpers PUBLIC skyweft-test-support)
  endif()

  add_executable(${target} ${program})
  target_link_libraries(${target} PRIVATE
    $<TARGET_NAME_IF_EXISTS:${area}-test-helpers> skyweft-test-support)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${target} COMMAND ${target} --jobs 1)
  set_tests_properties(${target} PROPERTIES ENVIRONMENT "${SKW_TEST_ENVIRONMENT}" TIMEOUT 600)
endforeach()

# These come last, so that they can add to the programs above.
file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  get_filename_component(folder ${area} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

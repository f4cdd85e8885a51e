# How the library, the modules and the tests are compiled.

set(SKW_VARIANTS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND SKW_VARIANTS avx2 avx512)
endif()
set(SKW_FLAGS_portable "")
set(SKW_FLAGS_avx2 -mavx2 -mfma)
set(SKW_FLAGS_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)

# Under the sanitizers, the variant that this host runs takes a third of the tests' time unless its
# vectors stay in registers. It keeps the checks of memory, bounds and arithmetic; the other variants
# keep all, and compile five times as fast.
if(SKW_SANITIZE AND NOT SKW_SANITIZE STREQUAL thread AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512bw LIMIT_COUNT 1)
  set(widest avx2)
  if(has_avx512)
    set(widest avx512)
  endif()
  list(APPEND SKW_FLAGS_${widest} -O2 -w -U__SANITIZE_ADDRESS__ -fno-sanitize-address-use-after-scope
       -fno-sanitize=null,alignment,pointer-overflow,object-size)
endif()

# Adds sources to a target. Each *_simd.c is compiled once for each variant: see skyweft/simd.h.
# With DOUBLE they are compiled in double precision, after that header has renamed their symbols.
function(skw_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" DOUBLE "")
  set(suffix "")
  set(preamble "")
  if(given_DOUBLE)
    set(suffix _double)
    set(preamble "#define SKW_DOUBLE\n#include \"${given_DOUBLE}\"\n")
  endif()
  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(source ${source} ABSOLUTE)
    file(RELATIVE_PATH stem ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    if(NOT source MATCHES "_simd\\.c$")
      if(given_DOUBLE)
        set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/double/${stem})
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "${preamble}#include \"${source}\"\n")
        set(source ${wrapper})
      endif()
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    foreach(variant IN LISTS SKW_VARIANTS)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${variant}${suffix}/${stem})
      file(CONFIGURE OUTPUT ${wrapper} CONTENT
           "${preamble}#define SKW_VARIANT_NAME ${variant}${suffix}\n#include \"${source}\"\n")
      set_source_files_properties(${wrapper} PROPERTIES
        COMPILE_OPTIONS "${SKW_FLAGS_${variant}};-ffp-contract=fast;-fno-trapping-math")
      target_sources(${target} PRIVATE ${wrapper})
    endforeach()
  endforeach()
endfunction()

# Lets a source take in a file, whose path it finds in the macro: see embed.h.
function(skw_embed source macro file)
  set_property(SOURCE ${source} APPEND PROPERTY OBJECT_DEPENDS ${file})
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS "${macro}=\"${file}\"")
  set_property(SOURCE ${source} PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
endfunction()

# A loadable module, named skyweft-<kind>-<name>.so. It sees only the public headers.
function(skw_add_module kind name)
  set(target skyweft-${kind}-${name})
  add_library(${target} MODULE)
  set_property(GLOBAL APPEND PROPERTY SKW_MODULES ${target})
  skw_add_sources(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_link_libraries(${target} PRIVATE m)
  # Unloading a module that started threads would crash, and a missing symbol must fail the build.
  target_link_options(${target} PRIVATE -Wl,-z,nodelete -Wl,-z,defs)
  set_target_properties(${target} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/skyweft)
endfunction()

# Two copies of the fake GPU, so that one card can be seen through two backends.
foreach(name fake twin)
  add_library(skyweft-backend-${name} MODULE fake/fake.c)
  target_include_directories(skyweft-backend-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(skyweft-backend-${name} PRIVATE
    CPU_BACKEND="$<TARGET_FILE:skyweft-backend-cpu>")
  target_link_libraries(skyweft-backend-${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(skyweft-backend-${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  foreach(test choice placement scheduler tools)
    add_dependencies(test-runtime-${test} skyweft-backend-${name})
  endforeach()
endforeach()

# Only so that the example gets the same warnings and lint as the rest. The tests build it outside.
add_library(example-objects OBJECT ${PROJECT_SOURCE_DIR}/plugins/example/example.c)
target_include_directories(example-objects PRIVATE ${PROJECT_SOURCE_DIR}/core/include)

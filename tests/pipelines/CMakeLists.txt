add_library(skyweft-beam-tilted MODULE plugin/tilted.c)
target_include_directories(skyweft-beam-tilted PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
set_target_properties(skyweft-beam-tilted PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugin)
add_dependencies(test-pipelines-cases skyweft-beam-tilted)

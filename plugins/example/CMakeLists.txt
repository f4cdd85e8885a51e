# A project of its own, built against an installed skyweft. See docs/backends.md.
cmake_minimum_required(VERSION 3.20)
project(skyweft-backend-example LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(skyweft REQUIRED)

# The file's name gives the backend its name: skyweft-backend-NAME.so.
add_library(skyweft-backend-example MODULE example.c)
target_link_libraries(skyweft-backend-example PRIVATE skyweft::plugin m)
set_target_properties(skyweft-backend-example PROPERTIES
  PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)

# Adds the backend whose driver is in the calling folder, on top of the shared host code.
function(skw_add_accel_backend name)
  file(GLOB sources CONFIGURE_DEPENDS *.c ../accel/*.c)
  skw_add_module(backend ${name} ${sources})
  target_include_directories(skyweft-backend-${name} PRIVATE ../accel)
  target_link_libraries(skyweft-backend-${name} PRIVATE OpenMP::OpenMP_C)
endfunction()

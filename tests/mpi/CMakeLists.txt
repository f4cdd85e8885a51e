target_link_libraries(test-mpi-ranks PRIVATE job-test-helpers)

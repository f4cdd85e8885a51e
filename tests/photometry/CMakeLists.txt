target_link_libraries(photometry-test-helpers PUBLIC job-test-helpers)

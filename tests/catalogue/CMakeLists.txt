target_link_options(test-catalogue-memory PRIVATE -Wl,--wrap=skw_allocate)

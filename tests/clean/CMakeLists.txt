target_link_options(test-clean-memory PRIVATE -Wl,--wrap=skw_allocate,--wrap=skw_allocate_zeroed)

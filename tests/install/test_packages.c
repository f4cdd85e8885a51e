/* What is installed runs the main job, and owes nothing to the source tree or the build tree. */
#include "support/support.h"

static void assert_no_tree_is_named(const char *command) {
  const test_result found = test_shell("%s | grep -aP '(?<![\\w./}-])(\\Q%s\\E|\\Q%s\\E)/'",
                                       command, SKW_SOURCE_DIR, SKW_BUILD_DIR);
  cr_assert(found.status == 1 && !*found.err, "%s%s", found.out, found.err);
}

/* The trees cannot be moved away under the other tests, so the files that are opened are traced. */
static void assert_it_stands_alone(const char *prefix) {
  /* Assertions name their source file, and so do the CUDA kernels, for profilers. */
  assert_no_tree_is_named(
      test_format("find '%s' -type f ! -name '*-cuda.so' ! -name '*.md' -exec strings {} + "
                  "| grep -vE '[.](c|h|cpp)$'",
                  prefix));
  const char *search_paths =
      test_shell_ok("find '%s' -type f \\( -name '*.so*' -o -path '*/bin/*' \\) "
                    "-exec objdump -p {} + | sed -n 's/^ *R\\(UN\\)\\?PATH *//p' | tr : '\\n'",
                    prefix)
          .out;
  ASSERT_CONTAINS(search_paths, "$ORIGIN/");
  assert_no_tree_is_named(test_format("cat '%s'", test_write_file("paths", search_paths)));
  for (const char *entry = search_paths; *entry; entry = strchr(entry, '\n') + 1)
    cr_assert(*entry == '/' || *entry == '$', "the current directory is in:\n%s", search_paths);

  const char *skyweft = test_format(
      "env -i HOME=. PATH=/usr/bin strace -fA -o opened -e %%file '%s/bin/skyweft'", prefix);
  test_shell_ok("%s simulate -points 1 -save-sky sky.txt a.ms", skyweft);
  test_shell_ok("%s -niter 1000 -mgain 0.8 -auto-threshold 3 -png -name a a.ms", skyweft);
  test_shell_ok("fitsverify a-image.fits && test -s a-image.png");
  ASSERT_CONTAINS(test_read_file(test_path("opened"), NULL), "/skyweft/skyweft-backend-cpu.so");
  assert_no_tree_is_named("cat opened");
}

Test(installed, a_prefix_with_a_space_that_was_moved) {
  test_shell_ok("cmake --install '%s' --strip --prefix 'at first' && mv 'at first' 'the prefix'",
                SKW_BUILD_DIR);
  assert_it_stands_alone("the prefix");
  test_shell_ok("test -s 'the prefix/share/bash-completion/completions/skyweft'");
  ASSERT_CONTAINS(test_shell_ok("MANPATH=\"$PWD/the prefix/share/man\" man skyweft").out, "-niter");
}

static const char *field_of(const char *package, const char *field) {
  return test_shell_ok("dpkg-deb -f %s_*.deb %s", package, field).out;
}

Test(installed, the_debian_packages) {
  if (test_shell("command -v dpkg-shlibdeps").status != 0)
    cr_skip_test("this system cannot make Debian packages");
  test_shell_ok("cpack --config '%s/CPackConfig.cmake' -B \"$PWD\"", SKW_BUILD_DIR);
  const char *depends = field_of("skyweft", "Depends");
  const char *const needed[] = {"libcfitsio", "libfftw3", "libcasa-tables", "libhwloc"};
  const char *const optional[] = {"opencl", "clfft", "cuda", "mpi", "skyweft"};
  for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
    ASSERT_CONTAINS(depends, needed[i]);
  for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
    cr_assert_null(strstr(depends, optional[i]), "%s", depends);
  if (test_exists(SKW_BUILD_DIR "/lib/skyweft/skyweft-backend-opencl.so")) {
    ASSERT_CONTAINS(field_of("skyweft-opencl", "Depends"), "libclfft");
    ASSERT_CONTAINS(field_of("skyweft-opencl", "Depends"), "skyweft (= ");
  }

  test_shell_ok("for deb in *.deb; do dpkg-deb -x $deb root && "
                "grep FFTW root/usr/share/doc/${deb%%%%_*}/copyright || exit; done");
  cr_assert_str_eq(test_shell_ok("find root -name 'skyweft-*.so' -printf '%%f\\n' | sort").out,
                   test_shell_ok("ls '%s/lib/skyweft' | sort", SKW_BUILD_DIR).out);
  test_shell_ok("gzip -t root/usr/share/man/man1/skyweft.1.gz");
  assert_it_stands_alone("root/usr");
}

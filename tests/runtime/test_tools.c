/* skyweft devices, check and bench, as their user sees them. */
#include <stdlib.h>

#include "runtime/rig.h"

static void set_up(void) {
  test_shell_ok("mkdir no-icds");
  setenv("OCL_ICD_VENDORS", test_path("no-icds"), 1);
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
}

TestSuite(tools, .init = set_up);

Test(tools, devices_lists_plugins_and_the_choice) {
  fake_install("fake");
  const char *text = test_shell_ok("skyweft devices -j 3 -idg-mode hybrid").out;
  ASSERT_CONTAINS(text, "fake:0     gpu: Fake \"card\", 1 GB, PCI 0000:01:00.0");
  ASSERT_CONTAINS(text, "A job would use fake:0, cpu, with 3 threads");
  test_write_file("read.py", "import json, sys\n"
                             "backends = {b['name']: b for b in json.load(sys.stdin)['backends']}\n"
                             "print(backends['fake']['devices'][0]['name'], *(\n"
                             "  bool(backends[n]['problem']) for n in ('cpu', 'cuda', 'opencl')))");
  cr_assert_str_eq(test_shell_ok("skyweft devices -json | python3 read.py").out,
                   "Fake \"card\" False True True\n");
}

Test(tools, devices_gives_the_true_reason_for_a_plugin_that_does_not_load) {
  test_shell_ok("echo 'int call(void) { return 0; }' >lib.c && cc -shared lib.c -o libgone.so && "
                "cp libgone.so skyweft-backend-empty.so && echo text >skyweft-backend-text.so && "
                "cc -shared lib.c -L. -Wl,--no-as-needed -lgone -o skyweft-backend-needy.so && "
                "rm libgone.so");
  const char *text = test_shell_ok("SKYWEFT_PLUGIN_PATH=$PWD skyweft devices").out;
  ASSERT_CONTAINS(text, "skyweft-backend-needy.so: libgone.so: cannot open shared object file");
  ASSERT_CONTAINS(text, "skyweft-backend-empty.so does not export skyweft_backend");
  ASSERT_CONTAINS(text, "skyweft-backend-text.so: file too short");
  ASSERT_CONTAINS(text, "A job would use cpu");
  cr_assert_null(strstr(test_shell_ok("SKYWEFT_PLUGIN_PATH=: skyweft devices").out, "needy"));
}

Test(tools, an_incomplete_table_is_refused) {
  skw_backend *table = fake_install("fake")->table, loaded;
  skw_clean_group clean = *table->clean;
  clean.stamp = NULL;
  table->clean = &clean;
  ASSERT_FAILS(skw_backend_load("fake", &loaded), SKW_ERROR_UNSUPPORTED, "clean group is incomp");
  table->struct_size = offsetof(skw_backend, clean);
  ASSERT_OK(skw_backend_load("fake", &loaded));
  cr_assert(loaded.fft && !loaded.clean);
  table->predict = NULL;
  ASSERT_FAILS(skw_backend_load("fake", &loaded), SKW_ERROR_UNSUPPORTED, "or neither");
}

Test(tools, the_cpu_backend_conforms_on_its_widest_and_its_portable_path) {
  ASSERT_CONTAINS(test_shell_ok("skyweft check -backend cpu").out, " 0 failed, 0 for groups");
  ASSERT_CONTAINS(test_shell_ok("SKYWEFT_ISA=portable skyweft check -backend cpu").out, "portable");
}

Test(tools, a_check_that_runs_nothing_fails) {
  ASSERT_CONTAINS(test_shell("skyweft check -backend cpu -only nothing").err, "no case was run");
  const test_result result = test_shell("skyweft check -backend opencl");
  cr_assert(result.status == 1 && !*result.out);
  ASSERT_CONTAINS(result.err, "opencl");
}

Test(tools, bench_writes_a_table_json_and_a_plot) {
  fake_install("fake");
  test_write_file("read.py",
                  "import json, xml.etree.ElementTree as tree\n"
                  "results = json.load(open('b.json'))['results']\n"
                  "errors = [r['error'] for r in results if r['operation'] != 'plan']\n"
                  "assert all(0 < e < 3e-4 for e in errors) and all(r['rate'] for r in results)\n"
                  "assert json.load(open('t.json'))['traceEvents'][-1]['name'] == 'clean'\n"
                  "print(len(results), len(tree.parse('b.svg').findall('.//{*}circle')))\n");
  ASSERT_CONTAINS(
      test_shell_ok("skyweft bench -backend cpu -sizes 64,96 -name b -trace t.json").out,
      "residual       96");
  cr_assert_str_eq(test_shell_ok("python3 read.py").out, "14 14\n");
  const test_result full = test_shell("skyweft bench -backend fake -gpu-mem 1kB -sizes 64");
  cr_assert_eq(full.status, 1);
  ASSERT_CONTAINS(full.out, "failed: the fake device is full");
}

Test(tools, bench_refuses_bad_flags_before_it_starts) {
  const char *const flags[] = {"-sizes 64,", "-sizes 128,64", "-sizes 68", "-sizes x",
                               "-name no/b"};
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
    const test_result result = test_shell("skyweft bench %s", flags[i]);
    cr_assert(result.status != 0 && !*result.out && *result.err, "%s", flags[i]);
  }
}

Test(tools, the_core_links_no_gpu_library) {
  const char *libraries =
      test_shell_ok("cd '%s' && ldd bin/skyweft lib/libskyweft.so", SKW_BUILD_DIR).out;
  ASSERT_CONTAINS(libraries, "libcfitsio");
  const char *const banned[] = {"libcuda", "libcufft", "OpenCL", "clFFT", "fftw", "libcasa"};
  for (size_t i = 0; i < sizeof banned / sizeof *banned; i++)
    cr_assert_null(strstr(libraries, banned[i]), "%s", libraries);
}

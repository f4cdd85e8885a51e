/* skyweft check: the conformance suite. */
#include "check/check.h"
#include "cli/device_flags.h"
#include "devices/inventory.h"

typedef struct checking {
  skw_context_options context;
  const char *only;
  size_t counts[SKW_ABSENT + 1];
} checking;

static const skw_option options[] = {
    SKW_DEVICE_FLAGS,
    {"only", "TEXT", "Run only the cases whose names contain this, such as gridder/.",
     SKW_OPTION_TEXT, offsetof(checking, only), 0, 0, NULL},
};

static const skw_option_table table = {
    "skyweft check", "[FLAGS]",
    "Holds every usable device, or those named, to the backend interface.", options,
    SKW_COUNT(options)};

static void print_finding(void *user, const skw_finding *finding) {
  checking *check = user;
  check->counts[finding->verdict]++;
  if (finding->verdict == SKW_ABSENT)
    return;
  if (finding->verdict == SKW_FAILED)
    printf("  FAIL  %-38s %s\n", finding->name, finding->message);
  else if (finding->limit > 0)
    printf("  ok    %-38s error %.1e, limit %.0e\n", finding->name, finding->error, finding->limit);
  else
    printf("  ok    %s\n", finding->name);
  (void)fflush(stdout); /* so that a crash shows how far it came */
}

static skw_status check_device(void *user, const skw_processor *processor) {
  const checking *check = user;
  const skw_backend *backend = &processor->backend;
  printf("%s (%s)\n", processor->label, processor->info.name);
  if (!backend->gridder || !backend->fft || !backend->clean)
    printf("  Left to the cpu backend:%s%s%s\n", backend->gridder ? "" : " gridder predict",
           backend->fft ? "" : " fft", backend->clean ? "" : " clean");
  return skw_check_device(processor, check->only, print_finding, user);
}

static skw_status check_devices(skw_context *context, void *settings) {
  const checking *check = settings;
  SKW_TRY(skw_visit_devices(context, check_device, settings));
  const size_t passed = check->counts[SKW_PASSED], failed = check->counts[SKW_FAILED];
  printf("%zu passed, %zu failed, %zu for groups that are left out\n", passed, failed,
         check->counts[SKW_ABSENT]);
  if (failed > 0)
    return skw_fail(SKW_ERROR_DEVICE, "%zu of %zu cases failed", failed, passed + failed);
  return passed > 0 ? SKW_OK : skw_fail(SKW_ERROR_ARGUMENT, "no case was run");
}

static skw_status run(skw_words arguments) {
  return skw_run_with_context(&table, arguments, &(checking){.only = ""}, check_devices);
}

const skw_command skw_check_command = {"check", "Test backends against the direct sum", &table,
                                       run};

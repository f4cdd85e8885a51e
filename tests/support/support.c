#include "support/support.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct possession {
  struct possession *next;
  void *thing;
  void (*release)(void *thing);
} possession;

static possession *possessions;
static const char *logged = "";

static void release_possessions(void) {
  while (possessions) {
    possession *latest = possessions;
    possessions = latest->next;
    latest->release(latest->thing);
    free(latest);
  }
}

static void *keep(void *thing, void (*release)(void *)) {
  possession *latest = malloc(sizeof *latest);
  if (!thing || !latest || (!possessions && atexit(release_possessions) != 0))
    abort();
  *latest = (possession){possessions, thing, release};
  possessions = latest;
  return thing;
}

void test_assert_status(skw_status found, skw_status expected, const char *text, const char *file,
                        int line) {
  cr_assert(found == expected, "%s:%d: status %d, not %d: %s", file, line, found, expected,
            found == SKW_OK ? "" : skw_last_error());
  test_assert_contains(skw_last_error(), text, file, line);
}

void test_assert_contains(const char *text, const char *part, const char *file, int line) {
  cr_assert(text && strstr(text, part), "%s:%d: \"%s\" is not in:\n%s", file, line, part,
            text ? text : "(nothing)");
}

void *test_allocate(size_t count, size_t item_size) {
  return keep(skw_allocate_zeroed(count, item_size), skw_release);
}

static char *format_list(const char *format, va_list arguments) {
  char *text = NULL;
  if (vasprintf(&text, format, arguments) < 0)
    abort();
  return keep(text, free);
}

char *test_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = format_list(format, arguments);
  va_end(arguments);
  return text;
}

static void remember_line(void *user, skw_log_level level, const char *message) {
  (void)user;
  logged = test_format("%s%s%s\n", logged, level == SKW_LOG_WARNING ? "warning: " : "", message);
}

const char *test_log(void) {
  return logged;
}

static void destroy_context(void *context) {
  logged = ""; /* the lines are newer than the context, so they have gone already */
  skw_context_destroy(context);
}

skw_context *test_context_with(skw_context_options options) {
  options.struct_size = sizeof options;
  options.log = remember_line;
  if (options.threads == 0)
    options.threads = 2;
  skw_context *context = NULL;
  ASSERT_OK(skw_context_create(&options, &context));
  return keep(context, destroy_context);
}

skw_context *test_context(void) {
  static skw_context *shared;
  if (!shared)
    shared = test_context_with((skw_context_options){.backend = "cpu"});
  return shared;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

static void remove_folder(void *path) {
  (void)nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* It holds the scratch folder, and beside that the output of commands. */
static const char *private_folder(void) {
  static char *folder;
  if (!folder) {
    const char *parent = getenv("TMPDIR");
    folder = keep(mkdtemp(test_format("%s/skyweft-test-XXXXXX", parent ? parent : "/tmp")),
                  remove_folder);
    cr_assert(mkdir(test_format("%s/scratch", folder), 0755) == 0);
  }
  return folder;
}

const char *test_path(const char *name) {
  return test_format("%s/scratch%s%s", private_folder(), *name ? "/" : "", name);
}

const char *test_write_file(const char *name, const char *text) {
  const char *path = test_path(name);
  FILE *file = fopen(path, "w");
  cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
  return path;
}

char *test_read_file(const char *path, size_t *size) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
  if (!file)
    return NULL;
  char *text = test_allocate((size_t)status.st_size + 1, 1);
  const size_t got = fread(text, 1, (size_t)status.st_size, file);
  (void)fclose(file);
  if (size)
    *size = got;
  return text;
}

bool test_exists(const char *path) {
  return access(path, F_OK) == 0;
}

static test_result run(const char *line) {
  const char *folder = private_folder();
  const char *script = test_format("cd '%s/scratch' && PATH='%s/bin':$PATH && { %s\n} "
                                   "</dev/null >'%s/out' 2>'%s/err'",
                                   folder, SKW_BUILD_DIR, line, folder, folder);
  const int ending = system(script); // NOLINT(cert-env33-c): a shell is what is asked for
  return (test_result){
      .status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending),
      .out = test_read_file(test_format("%s/out", folder), NULL),
      .err = test_read_file(test_format("%s/err", folder), NULL),
  };
}

test_result test_shell(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *line = format_list(format, arguments);
  va_end(arguments);
  return run(line);
}

test_result test_shell_ok(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *line = format_list(format, arguments);
  va_end(arguments);
  const test_result result = run(line);
  cr_assert(result.status == 0, "`%s` ended with %d:\n%s%s", line, result.status, result.out,
            result.err);
  return result;
}

void test_direct_image(const skw_geometry *geometry, const skw_coordinates *coordinates,
                       const skw_complex *values, const float *weights, float *image) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
  for (uint32_t y = 0; y < geometry->height; y++)
    for (uint32_t x = 0; x < geometry->width; x++)
      image[(size_t)y * geometry->width + x] =
          (float)skw_direct_pixel(geometry, coordinates, values, weights, x, y);
}

void test_assert_refused(test_result result, const char *text) {
  cr_assert(result.status == 1 || result.status == 2, "expected '%s', but the status is %d:\n%s",
            text, result.status, result.err);
  ASSERT_CONTAINS(result.err, text);
}

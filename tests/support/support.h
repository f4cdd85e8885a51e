/* What most tests need. Criterion runs each test in a process of its own, and whatever these
 * helpers return is released when that process ends. */
#ifndef SKW_TESTS_SUPPORT_H
#define SKW_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <stdbool.h>
#include <string.h>

#include "gridding/direct.h"
#include "math/random.h"
#include "runtime/context.h"

#define ASSERT_OK(call) test_assert_status((call), SKW_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and its message contains `text`. */
#define ASSERT_FAILS(call, status, text)                                                           \
  test_assert_status((call), status, text, __FILE__, __LINE__)
#define ASSERT_CONTAINS(text, part) test_assert_contains(text, part, __FILE__, __LINE__)

void test_assert_status(skw_status found, skw_status expected, const char *text, const char *file,
                        int line);
void test_assert_contains(const char *text, const char *part, const char *file, int line);

/* One shared context: two threads on the CPU backend. */
skw_context *test_context(void);
/* A new context. The size and the log callback are filled in; threads default to two. */
skw_context *test_context_with(skw_context_options options);
/* Every line that those contexts have logged. Warnings start with "warning: ". */
const char *test_log(void);

/* skw_direct_pixel at every pixel. */
void test_direct_image(const skw_geometry *geometry, const skw_coordinates *coordinates,
                       const skw_complex *values, const float *weights, float *image);

/* Zeroed memory, and formatted text. */
void *test_allocate(size_t count, size_t item_size);
char *test_format(const char *format, ...) SKW_PRINTF(1, 2);

/* The path of `name` in this test's scratch folder; "" gives the folder. */
const char *test_path(const char *name);
/* Writes a file in the scratch folder, and returns its path. */
const char *test_write_file(const char *name, const char *text);
/* A file's contents with a zero after them, or NULL if it cannot be read. `size` may be NULL. */
char *test_read_file(const char *path, size_t *size);
bool test_exists(const char *path);

typedef struct test_result {
  int status; /* the exit status, or 128 plus the signal */
  const char *out, *err;
} test_result;

/* Runs a shell command line in the scratch folder, with the built `skyweft` first on the PATH. */
test_result test_shell(const char *format, ...) SKW_PRINTF(1, 2);
/* The same, and fails the test, showing the output, unless the status is zero. */
test_result test_shell_ok(const char *format, ...) SKW_PRINTF(1, 2);

/* The command ended with an error of its own, not with a crash, and said `text`. */
void test_assert_refused(test_result result, const char *text);

#endif

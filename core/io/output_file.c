#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/error.h"

enum { MOST_NAMES_TRIED = 10000 };

static skw_status cannot_write(const char *path, int cause) {
  return skw_fail(SKW_ERROR_OUTPUT, "cannot write %s: %s", path, strerror(cause));
}

static void temporary_name(const char *path, char *name, size_t size) {
  static atomic_uint serial;
  (void)snprintf(name, size, "%s.%d-%u.part", path, (int)getpid(), atomic_fetch_add(&serial, 1));
}

/* A link cannot replace a file, so a complete draft has this name between two system calls. The
 * next run removes one that SIGKILL left there. */
static void clear_passing_name(const char *path, char *name, size_t size) {
  (void)snprintf(name, size, "%s.skyweft-part", path);
  (void)unlink(name);
}

static int open_nameless(skw_output *output) {
  char folder[sizeof output->path];
  memcpy(folder, output->path, sizeof folder);
  const int descriptor = open(dirname(folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0)
    return -1;
  (void)snprintf(output->draft, sizeof output->draft, "/proc/self/fd/%d", descriptor);
  if (access(output->draft, W_OK) == 0)
    return descriptor;
  close(descriptor);
  return -1;
}

/* A name may be taken: by a killed run, or by a process with the same id on another host. */
static int open_named(skw_output *output) {
  for (int tries = 1;; tries++) {
    temporary_name(output->path, output->draft, sizeof output->draft);
    const int descriptor = open(output->draft, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST || tries == MOST_NAMES_TRIED)
      return descriptor;
  }
}

skw_status skw_output_begin(const char *path, skw_output *output) {
  output->stream = NULL;
  if ((size_t)snprintf(output->path, sizeof output->path, "%s", path) >= sizeof output->path)
    return cannot_write(path, ENAMETOOLONG);
  struct stat old;
  const int exists = stat(path, &old) == 0;
  if (!exists && errno != ENOENT)
    return cannot_write(path, errno);
  if (exists && !S_ISREG(old.st_mode))
    return skw_fail(SKW_ERROR_OUTPUT, "cannot write %s: it exists, and is not a plain file", path);

  clear_passing_name(path, output->draft, sizeof output->draft);
  int descriptor = open_nameless(output);
  output->nameless = descriptor >= 0;
  if (!output->nameless)
    descriptor = open_named(output);
  if (descriptor < 0)
    return cannot_write(path, errno);
  output->stream = fdopen(descriptor, "w+b");
  if (output->stream)
    return SKW_OK;
  close(descriptor);
  if (!output->nameless)
    unlink(output->draft);
  return cannot_write(path, ENOMEM);
}

bool skw_output_waits(const char *path) {
  skw_output output = {0};
  (void)snprintf(output.path, sizeof output.path, "%s", path);
  const int descriptor = open_nameless(&output);
  if (descriptor >= 0)
    close(descriptor);
  return descriptor < 0;
}

skw_status skw_output_check(const char *path) {
  skw_output output = {0};
  const skw_status status = skw_output_begin(path, &output);
  skw_output_discard(&output);
  return status;
}

static int give_name(skw_output *output) {
  if (output->nameless) {
    if (linkat(AT_FDCWD, output->draft, AT_FDCWD, output->path, AT_SYMLINK_FOLLOW) == 0)
      return 0;
    if (errno != EEXIST)
      return -1;
    char name[sizeof output->draft];
    clear_passing_name(output->path, name, sizeof name);
    if (linkat(AT_FDCWD, output->draft, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
      return -1;
    memcpy(output->draft, name, sizeof name);
    output->nameless = 0;
  } else if (fsync(fileno(output->stream)) != 0) {
    return -1; /* network file systems report a full disk late */
  }
  return rename(output->draft, output->path);
}

int skw_output_transfer(const skw_output *output, bool writes, size_t offset, void *data,
                        size_t bytes) {
  const int file = fileno(output->stream);
  for (size_t done = 0; done < bytes;) {
    char *at = (char *)data + done;
    const ssize_t moved = writes ? pwrite(file, at, bytes - done, (off_t)(offset + done))
                                 : pread(file, at, bytes - done, (off_t)(offset + done));
    if (moved > 0)
      done += (size_t)moved;
    else if (moved == 0 || errno != EINTR)
      return moved == 0 ? EIO : errno;
  }
  return 0;
}

skw_status skw_output_commit(skw_output *output) {
  skw_status status = SKW_OK;
  if (fflush(output->stream) != 0 || ferror(output->stream) || give_name(output) != 0)
    status = cannot_write(output->path, errno ? errno : EIO);
  skw_output_discard(output);
  return status;
}

bool skw_output_link(const char *existing, const char *path) {
  char name[PATH_MAX + 32];
  temporary_name(path, name, sizeof name);
  if (linkat(AT_FDCWD, existing, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
    return false;
  const bool renamed = rename(name, path) == 0;
  unlink(name);
  return renamed;
}

skw_status skw_output_preserve(const char *existing, const char *path) {
  if (skw_output_link(existing, path))
    return SKW_OK;
  skw_output output;
  SKW_TRY(skw_output_begin(path, &output));
  const int from = open(existing, O_RDONLY | O_CLOEXEC);
  ssize_t copied = from < 0 ? -1 : 1;
  while (copied > 0)
    copied = sendfile(fileno(output.stream), from, NULL, 1 << 30);
  const skw_status status = copied < 0 ? cannot_write(path, errno) : skw_output_commit(&output);
  skw_output_discard(&output);
  if (from >= 0)
    close(from);
  return status;
}

void skw_output_discard(skw_output *output) {
  if (!output->stream)
    return;
  (void)fclose(output->stream);
  output->stream = NULL;
  if (!output->nameless)
    unlink(output->draft);
}

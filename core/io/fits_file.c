#include "io/fits_file.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/error.h"

enum { DATA_START_UNKNOWN = -1 };

/* Even without the extended syntax, cfitsio drops leading spaces and expands a tilde. */
static int open_plainly(const char *path, int mode, fitsfile **file) {
  char name[FLEN_FILENAME];
  int code = 0;
  *file = NULL;
  if ((size_t)snprintf(name, sizeof name, "%s%s", path[0] == '/' ? "" : "./", path) >= sizeof name)
    return URL_PARSE_ERROR;
  return fits_open_diskfile(file, name, mode, &code);
}

skw_status skw_fits_status(int code, skw_status kind, const char *path) {
  if (code == 0)
    return SKW_OK;
  const int cause = errno;
  char text[FLEN_STATUS];
  fits_get_errstatus(code, text);
  fits_clear_errmsg();
  const int writing = kind == SKW_ERROR_OUTPUT;
  const int system = writing && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG);
  const char *words = system                    ? strerror(cause)
                      : code == URL_PARSE_ERROR ? strerror(ENAMETOOLONG)
                                                : text;
  return skw_fail(code == MEMORY_ALLOCATION ? SKW_ERROR_MEMORY : kind, "cannot %s %s: %s",
                  writing ? "write" : "read", path, words);
}

skw_status skw_fits_open(const char *path, fitsfile **file) {
  *file = NULL;
  /* cfitsio would try other endings for a name that is missing. */
  struct stat facts;
  if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  if (!S_ISREG(facts.st_mode))
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: it is not a plain file", path);
  const int code = open_plainly(path, READONLY, file);
  if (code == UNKNOWN_REC || code == NO_SIMPLE || code == END_OF_FILE || code == READ_ERROR)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: it is not a FITS file, or is cut short",
                    path);
  return skw_fits_status(code, SKW_ERROR_INPUT, path);
}

void skw_fits_close(fitsfile *file) {
  int code = 0;
  if (file)
    fits_close_file(file, &code);
}

/* cfitsio will not create a file that exists, nor open an empty one. So the draft gets the least
 * header there is, which cfitsio is then told to forget. */
static int open_draft(skw_fits_output *fits) {
  static const char *const cards[] = {"SIMPLE  =                    T",
                                      "BITPIX  =                    8",
                                      "NAXIS   =                    0", "END"};
  for (size_t card = 0; card < SKW_FITS_BLOCK / SKW_FITS_CARD; card++)
    (void)fprintf(fits->output.stream, "%-*s", SKW_FITS_CARD, card < 4 ? cards[card] : "");
  if (fflush(fits->output.stream) != 0)
    return WRITE_ERROR;
  const int code = open_plainly(fits->output.draft, READWRITE, &fits->file);
  if (code == 0) {
    FITSfile *state = fits->file->Fptr;
    state->headend = state->nextkey = 0;
    state->datastart = DATA_START_UNKNOWN;
  }
  return code;
}

skw_status skw_fits_create(const char *path, skw_fits_output *fits) {
  fits->file = NULL;
  SKW_TRY(skw_output_begin(path, &fits->output));
  errno = 0;
  const skw_status status = skw_fits_status(open_draft(fits), SKW_ERROR_OUTPUT, path);
  if (status != SKW_OK)
    skw_fits_discard(fits);
  return status;
}

skw_status skw_fits_commit(skw_fits_output *fits, int code) {
  fits_close_file(fits->file, &code);
  fits->file = NULL;
  skw_status status = skw_fits_status(code, SKW_ERROR_OUTPUT, fits->output.path);
  if (status == SKW_OK)
    status = skw_output_commit(&fits->output);
  skw_output_discard(&fits->output);
  return status;
}

void skw_fits_discard(skw_fits_output *fits) {
  if (fits->file) {
    /* Or closing would first pad the file to its declared size. */
    fits->file->Fptr->writemode = READONLY;
    skw_fits_close(fits->file);
  }
  fits->file = NULL;
  skw_output_discard(&fits->output);
}

double skw_fits_number(fitsfile *file, const char *key, double otherwise) {
  double value = 0;
  int code = 0;
  fits_read_key(file, TDOUBLE, key, &value, NULL, &code);
  return code == 0 && isfinite(value) ? value : otherwise;
}

const char *skw_fits_string(fitsfile *file, const char *key, char value[static FLEN_VALUE]) {
  int code = 0;
  if (fits_read_key_str(file, key, value, NULL, &code) != 0)
    *value = 0;
  return value;
}

/* NaN if it is missing. AIPS and CASA have padded the indices. */
static double matrix_element(fitsfile *file, const char *stem, int i, int j) {
  double value = NAN;
  for (int digits = 1; digits <= 3 && isnan(value); digits++) {
    char key[SKW_FITS_KEY];
    (void)snprintf(key, sizeof key, "%s%0*d%s%0*d", stem, digits, i, digits < 3 ? "_" : "", digits,
                   j);
    value = skw_fits_number(file, key, NAN);
  }
  return value;
}

double skw_fits_step(fitsfile *file, int i, int j) {
  char key[SKW_FITS_KEY];
  const double pc = matrix_element(file, "PC", i, j), cd = matrix_element(file, "CD", i, j);
  if (isnan(pc) && !isnan(cd))
    return cd;
  const double scale = skw_fits_number(file, skw_fits_key(key, "CDELT", (size_t)i), i != j);
  return scale * (isnan(pc) ? i == j : pc);
}

bool skw_fits_is_rotated(fitsfile *file) {
  const double rounding = 1e-9;
  return fabs(skw_fits_number(file, "CROTA2", 0)) > rounding ||
         fabs(skw_fits_step(file, 1, 2)) > rounding * fabs(skw_fits_step(file, 1, 1)) ||
         fabs(skw_fits_step(file, 2, 1)) > rounding * fabs(skw_fits_step(file, 2, 2));
}

static void read_key(fitsfile *file, const char *stem, int number, int type, void *value) {
  char key[SKW_FITS_KEY];
  int code = 0;
  fits_read_key(file, type, skw_fits_key(key, stem, (size_t)number), value, NULL, &code);
}

skw_fits_axis skw_fits_read_axis(fitsfile *file, int number) {
  skw_fits_axis found = {.pixel = NAN};
  read_key(file, "CTYPE", number, TSTRING, found.type);
  read_key(file, "CUNIT", number, TSTRING, found.unit);
  read_key(file, "CRPIX", number, TDOUBLE, &found.pixel);
  read_key(file, "CRVAL", number, TDOUBLE, &found.value);
  found.step = skw_fits_step(file, number, number);
  return found;
}

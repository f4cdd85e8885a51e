/* Which format a file has, and what is said about the file as a whole. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/context.h"
#include "runtime/memory.h"
#include "sky/tables/table.h"

static const char *const doubts[SKW_DOUBTS] = {
    [SKW_DOUBT_NULL] = "skipped, since the position or the flux is blank",
    [SKW_DOUBT_NAMELESS] = "taken for a patch and skipped, since there is a flux but no name",
    [SKW_DOUBT_TOTAL] = "skipped as a row of totals, since it holds the sums of those above",
    [SKW_DOUBT_COMMENT] = "skipped as a comment, since it starts with #",
    [SKW_DOUBT_DISAGREEMENT] = "two columns for one quantity disagree, and the first is used",
    [SKW_DOUBT_PEAK] = "a peak flux, in Jy a beam, is taken for the total flux of a point",
    [SKW_DOUBT_SIZED_POINT] =
        "MajorAxis and MinorAxis are not used, since the Type is not GAUSSIAN",
    [SKW_DOUBT_FITTED] = "the size still includes the beam, since there is no DC_Maj or psf_a",
    [SKW_DOUBT_TINY] = "a size has no unit, and is read as under 0.1 arcseconds; is it in degrees?",
    [SKW_DOUBT_UNPOLARIZED] = "RotationMeasure or PolarizationAngle lacks a fraction, or Q and U",
    [SKW_DOUBT_LONG_NAME] = "the name is cut to 63 bytes"};

void skw_reading_log(const skw_reading *in, skw_log_level level, const char *format, ...) {
  if (!in->context)
    return;
  char message[4096];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  skw_log(in->context, level, "%s: %s", in->path, message);
}

void skw_reading_doubt(skw_reading *in, skw_doubt doubt) {
  if (in->doubts[doubt].count++ == 0)
    in->doubts[doubt].first = in->number;
}

static void warn_of_doubts(const skw_reading *in) {
  for (skw_doubt doubt = 0; doubt < SKW_DOUBTS; doubt++) {
    const size_t count = in->doubts[doubt].count, first = in->doubts[doubt].first;
    if (count == 1)
      skw_reading_log(in, SKW_LOG_WARNING, "%s %zu: %s", in->place, first, doubts[doubt]);
    else if (count > 1)
      skw_reading_log(in, SKW_LOG_WARNING, "%s %zu and %zu more: %s", in->place, first, count - 1,
                      doubts[doubt]);
  }
}

skw_status skw_reading_keyword(skw_reading *in, const char *key, const char *value) {
  double unit = 0, frequency = 0;
  const skw_known_title *known = skw_title_find(key, SKW_WRITER_UNKNOWN, &unit);
  if (!known || !*value)
    return SKW_OK;
  if (known->role == SKW_ROLE_FRAME || known->role == SKW_ROLE_EQUINOX)
    return skw_celestial_read(value, &in->frame);
  if (known->role != SKW_ROLE_FREQUENCY)
    return SKW_OK;
  unit = unit != 0 ? unit : 1;
  if (skw_read_quantity(value, skw_frequency_units, &frequency, &unit) && frequency * unit >= 1e5 &&
      isfinite(frequency * unit))
    in->frequency = frequency * unit;
  else
    skw_reading_log(in, SKW_LOG_WARNING, "%s is '%s', which is no frequency in Hz, and is not used",
                    key, value);
  return SKW_OK;
}

/* A pipe can be read only once, and is taken for text. */
static bool is_fits(const char *path) {
  struct stat facts;
  FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
  if (!file)
    return false;
  char start[9];
  const bool fits =
      fread(start, sizeof start, 1, file) == 1 && memcmp(start, "SIMPLE  =", sizeof start) == 0;
  (void)fclose(file);
  return fits;
}

static skw_status read_characters(skw_reading *in) {
  skw_lines lines;
  SKW_TRY(skw_lines_open(in->path, &lines));
  const char *start = lines.text + strspn(lines.text, " \t\n");
  skw_status status = SKW_OK;
  if (strncasecmp(start, "<?xml", 5) == 0 || strncasecmp(start, "<VOTABLE", 8) == 0)
    status = skw_fail(SKW_ERROR_INPUT, "%s is a VOTable or other XML; save it as ECSV or FITS",
                      in->path);
  else if (skw_table_is_ecsv(start))
    status = skw_table_read_ecsv(in, &lines);
  else
    status = skw_table_read_text(in, &lines);
  skw_lines_close(&lines);
  return status;
}

static skw_status load(skw_context *context, const char *path, bool positions_do, skw_sky *sky) {
  skw_reading *in = skw_allocate_zeroed(1, sizeof *in);
  if (!in)
    return SKW_ERROR_MEMORY;
  const bool fits = is_fits(path);
  in->context = context;
  in->path = path;
  in->sky = sky;
  in->positions_do = positions_do;
  in->place = fits ? "row" : "line";
  const skw_status status = fits ? skw_table_read_fits(in) : read_characters(in);
  if (status == SKW_OK)
    warn_of_doubts(in);
  else
    skw_sky_release(sky);
  skw_release(in);
  return status;
}

skw_status skw_sky_load(skw_context *context, const char *path, skw_sky *sky) {
  return load(context, path, false, sky);
}

skw_status skw_sky_load_positions(skw_context *context, const char *path, skw_sky *sky) {
  SKW_TRY(load(context, path, true, sky));
  return sky->count > 0 ? SKW_OK : skw_fail(SKW_ERROR_INPUT, "%s lists no source", path);
}

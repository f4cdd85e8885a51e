/* skyweft info: what a visibility file holds, and how to image it. */
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "io/dates.h"
#include "io/fits_header.h"
#include "math/frames.h"
#include "math/units.h"
#include "runtime/context.h"
#include "sky/angles.h"
#include "vis/reader_survey.h"
#include "vis/unit.h"

enum { LISTED = 24 };

typedef struct settings {
  bool all;
} settings;

static const skw_option options[] = {{"all", "", "List every field and window, not the first 24.",
                                      SKW_OPTION_ON, offsetof(settings, all), 0, 0, NULL}};

static const skw_option_table table = {
    "skyweft info", "[FLAGS] FILE...",
    "Summarises MeasurementSets, UVFITS and UVH5 files, and suggests -size and -scale.", options,
    SKW_COUNT(options)};

/* A file's text must not steer the terminal. */
static void print_text(const char *before, const char *text) {
  printf("%s", before);
  for (text = *text ? text : "(unnamed)"; *text; text++)
    putchar((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text);
}

static void print_times(const skw_reader *reader) {
  const double first = reader->times[0], span = reader->times[reader->time_count - 1] - first;
  char date[SKW_DATE_TEXT];
  skw_format_date(round(first), "%F %T UTC", date);
  printf("  Times:      %zu, from %s, over %.4g %s\n", reader->time_count,
         *date ? date : "an impossible date", span > 3600 ? span / 3600 : span,
         span > 3600 ? "h" : "s");
}

/* The direction that is shown is J2000. */
static void print_notes(const skw_field_notes *notes) {
  if (notes->centre_frame != SKW_DIRECTION_J2000)
    printf("; converted from %s", skw_frame_name(notes->centre_frame));
  else if (notes->equinox != 0 && notes->equinox != 2000)
    printf("; converted from J%.6g", notes->equinox);
  if (notes->caution[0])
    print_text("; caution: ", notes->caution);
}

static void print_fields(const skw_reader *reader, size_t most) {
  const skw_set_info *info = reader->info;
  for (size_t f = 0; f < info->field_count && f < most; f++) {
    const skw_field *field = &info->fields[f];
    char ra[SKW_ANGLE_TEXT], dec[SKW_ANGLE_TEXT];
    skw_format_ra(field->ra, 3, ra);
    skw_format_dec(field->dec, 2, dec);
    printf("  Field %zu:%*s", f, f < 10 ? 4 : 3, "");
    if (!field->problem[0])
      printf("%s %s, ", ra, dec);
    printf("%" PRIu64 " rows", skw_reader_field_rows(reader, f));
    print_text(", ", field->name);
    if (field->problem[0])
      print_text("; unusable: ", field->problem);
    else if (info->field_notes)
      print_notes(&info->field_notes[f]);
    printf("\n");
  }
  if (info->field_count > most)
    printf("  and %zu more fields\n", info->field_count - most);
}

/* That of the first field that has one. */
static void print_rest_frequency(const skw_set_info *info, size_t window) {
  for (size_t f = 0; info->rest_frequencies && f < info->field_count; f++) {
    const double rest = info->rest_frequencies[f * info->window_count + window];
    if (rest > 0) {
      printf(", rest frequency %.9g MHz", rest / 1e6);
      return;
    }
  }
}

static void print_windows(const skw_set_info *info, size_t most) {
  for (size_t w = 0; w < info->window_count && w < most; w++) {
    const skw_window *window = &info->windows[w];
    printf("  Window %zu:%*s%u channel%s", w, w < 10 ? 3 : 2, "", window->channels,
           window->channels == 1 ? "" : "s");
    if (window->channels > 0)
      printf(" of %.6g kHz, %.9g to %.9g MHz,", window->widths[0] / 1e3,
             window->frequencies[0] / 1e6, window->frequencies[window->channels - 1] / 1e6);
    for (size_t c = 0; c < window->correlation_count; c++)
      printf(" %s", skw_correlation_name(window->correlations[c]));
    if (window->spectral_window != w)
      printf(" (spectral window %u)", window->spectral_window);
    if (info->spectral_frames && info->spectral_frames[w] != SKW_SPECTRAL_UNKNOWN)
      printf(", %s", skw_fits_spectral_frame_name(info->spectral_frames[w]));
    print_rest_frequency(info, w);
    printf("\n");
  }
  if (info->window_count > most)
    printf("  and %zu more windows\n", info->window_count - most);
}

static void print_line(const char *title, const char *text, const char *remark) {
  if (!text[0])
    return;
  print_text(title, text);
  printf("%s\n", remark);
}

static void print_meaning(const skw_set_info *info) {
  const skw_sample_unit unit = skw_unit_parse(info->unit);
  if (unit.kind != SKW_UNIT_FLUX || unit.factor != 1)
    print_line("  Unit:       ", info->unit,
               skw_unit_is_converted(unit)   ? ", converted to Jy"
               : unit.kind == SKW_UNIT_OTHER ? ", which images keep"
                                             : ", taken as Jy");
  if (info->summed_hands)
    printf("  Stokes I:   the sum of the parallel hands, not their mean\n");
  if (info->feed_angle != 0 || info->mirrored_feeds)
    printf("  Feeds:      X at %.6g and Y at %.6g degrees east of north\n",
           skw_degrees(info->feed_angle),
           round(1e3 * skw_degrees(info->feed_angle)) / 1e3 + (info->mirrored_feeds ? -90 : 90));
  print_line("  Caution:    for Q and U, ", info->feed_caution, "");
  print_line("  Caution:    ", info->caution, "");
}

static void print_contents(const skw_reader *reader, size_t most) {
  const skw_set_info *info = reader->info;
  uint64_t samples = 0;
  for (size_t i = 0; i < info->field_count * info->window_count; i++)
    samples += reader->row_counts[i] * info->windows[i % info->window_count].channels;
  print_text("", reader->path);
  printf(": %s, %" PRIu64 " rows, %" PRIu64 " samples\n", reader->format->description, info->rows,
         samples);
  print_text("  Telescope:  ", info->telescope);
  printf(", %zu stations", info->station_count);
  if (info->observer[0])
    print_text("\n  Observer:   ", info->observer);
  printf("\n  Columns:   ");
  for (size_t i = 0; i < info->column_count; i++) {
    print_text(" ", info->columns[i].name);
    printf("%s", info->columns[i].incomplete ? " (half-written)" : "");
  }
  printf("\n");
  print_meaning(info);
  print_times(reader);
  print_fields(reader, most);
  print_windows(info, most);
}

static void print_angle(double angle) {
  const double arcseconds = angle / SKW_ARCSEC;
  if (arcseconds >= 36000)
    printf("%.3gdeg", arcseconds / 3600);
  else if (arcseconds >= 60)
    printf("%.3gamin", arcseconds / 60);
  else if (arcseconds >= 0.01)
    printf("%.3gasec", arcseconds);
  else
    printf("%.3gmasec", arcseconds * 1e3);
}

/* For the first field that has rows. */
static skw_status print_suggestion(skw_reader *reader) {
  uint8_t *fields = skw_allocate_zeroed(reader->info->field_count, 1);
  if (!fields)
    return SKW_ERROR_MEMORY;
  size_t field = 0;
  while (skw_reader_field_rows(reader, field) == 0)
    field++;
  fields[field] = 1;
  skw_survey survey = {0};
  const skw_status status = skw_survey_add(&survey, reader, fields);
  skw_release(fields);
  SKW_TRY(status);

  uint32_t size = 0;
  double scale = 0;
  if (skw_survey_suggest(&survey, &size, &scale) != SKW_OK) {
    printf("  Suggested:  nothing; %s\n", skw_last_error());
    return SKW_OK;
  }
  printf("  Baselines:  up to %.4g wavelengths, |w| up to %.4g; resolution ", survey.longest_uv,
         survey.largest_w);
  print_angle(1 / survey.longest_uv);
  if (survey.smallest_dish > 0)
    printf("\n  Dishes:     %g m", survey.smallest_dish);
  printf("\n  Suggested:  -size %u %u -scale ", size, size);
  print_angle(scale);
  if (field > 0)
    printf(" -field %zu", field);
  printf("\n");
  return SKW_OK;
}

static skw_status describe(skw_context *context, const char *path, size_t most) {
  skw_reader *reader = NULL;
  SKW_TRY(skw_reader_open(skw_context_services(context), path, &reader));
  print_contents(reader, most);
  const skw_status status = print_suggestion(reader);
  skw_reader_close(reader);
  return status;
}

static skw_status describe_all(skw_words arguments, const char **paths) {
  settings given = {0};
  size_t count = 0;
  SKW_TRY(skw_options_parse(&table, arguments, &given, paths, (size_t)arguments.left, &count));
  if (count == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "name a file, as in `skyweft info data.ms`");
  skw_context *context = NULL;
  skw_terminal terminal = skw_terminal_open(stdout, stderr);
  const skw_context_options choices = {
      .struct_size = sizeof choices, .log = skw_terminal_log, .user = &terminal};
  SKW_TRY(skw_context_create(&choices, &context));
  skw_status status = SKW_OK;
  for (size_t i = 0; status == SKW_OK && i < count; i++) {
    printf("%s", i ? "\n" : "");
    status = describe(context, paths[i], given.all ? SIZE_MAX : LISTED);
  }
  skw_context_destroy(context);
  return status;
}

static skw_status run(skw_words arguments) {
  const char **paths = skw_allocate((size_t)arguments.left, sizeof *paths);
  const skw_status status = paths ? describe_all(arguments, paths) : SKW_ERROR_MEMORY;
  skw_release(paths);
  return status;
}

const skw_command skw_info_command = {"info", "Summarise a visibility file", &table, run};

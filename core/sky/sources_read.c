/* Source lists and catalogues. Both are tables; a list's header is marked by the word "format". */
#include <stdio.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/units.h"
#include "sky/angles.h"
#include "sky/sources.h"

typedef enum role {
  NAME,
  TYPE,
  RA,
  DEC,
  FLUX_I,
  FLUX_Q,
  FLUX_U,
  FLUX_V,
  TERMS,
  LOGARITHMIC,
  FREQUENCY,
  MAJOR,
  MINOR,
  ANGLE,
  ROTATION,
  ROLES
} role;

static const skw_unit fluxes[] = {{"jy", 1}, {"mjy", 1e-3}, {"ujy", 1e-6}, {0}};
static const skw_unit frequencies[] = {{"hz", 1}, {"khz", 1e3}, {"mhz", 1e6}, {"ghz", 1e9}, {0}};
static const skw_title titles[ROLES] = {
    {"name source sourcename id sourceid object", NULL},
    {"type", NULL},
    {"ra raj2000 ra2000 raicrs rightascension", skw_angle_units},
    {"dec de decl dej2000 decj2000 dec2000 deicrs declination", skw_angle_units},
    {"i flux stokesi fluxdensity totalflux intflux", fluxes},
    {"q stokesq", fluxes},
    {"u stokesu", fluxes},
    {"v stokesv", fluxes},
    {"spectralindex specindex spindex spix alpha si", NULL},
    {"logarithmicsi", NULL},
    {"referencefrequency reffrequency reffreq frequency freq", frequencies},
    {"majoraxis major maj", skw_angle_units},
    {"minoraxis minor min", skw_angle_units},
    {"orientation positionangle pa", skw_angle_units},
    {"rotationmeasure polarizedfraction", NULL}};

typedef struct table {
  int is_list;
  char separator;
  skw_fields header;
  struct {
    int role; /* -1 for a column that is of no use here */
    double unit;
    const char *otherwise;
  } columns[SKW_MAX_FIELDS];
  int has[ROLES];
} table;

typedef struct parser {
  skw_lines lines;
  table table, candidate;
  skw_fields fields, terms;
  int has_header;
  size_t fluxless_header; /* the number of such a line */
} parser;

/* A row's texts, by role. */
typedef struct row {
  const char *texts[ROLES];
  double units[ROLES];
} row;

/* Takes off "format =" in front, or "(...) = format" around. */
static int strip_format(const char *line, char *names, size_t size) {
  line += strspn(line, "#\"( \t");
  const char *word = strcasestr(line, "format");
  const char *after = word ? word + 6 + strspn(word + 6, " \t") : "";
  if (word == line && *after == '=') {
    (void)snprintf(names, size, "%s", after + 1 + strspn(after + 1, " \t("));
    return 1;
  }
  const char *close = strrchr(line, ')');
  const int behind = word && close && close < word && !*after;
  (void)snprintf(names, size, "%.*s", (int)(behind ? (size_t)(close - line) : size), line);
  return behind;
}

static char *unquote(char *text) {
  text += strspn(text, " '\"");
  text[strcspn(text, "'\"")] = 0;
  return text;
}

static int read_header(const char *line, table *found) {
  char names[SKW_MAX_LINE];
  found->is_list = strip_format(line, names, sizeof names);
  found->separator = skw_guess_separator(names);
  memset(found->has, 0, sizeof found->has);
  const char *titles_text = found->is_list || *line == '#' ? names : line;
  if (skw_split(titles_text, found->separator, &found->header) != SKW_OK)
    return 0;
  for (size_t i = 0; i < found->header.count; i++) {
    char *rest = found->header.items[i];
    const char *title = strsep(&rest, "=");
    found->columns[i].otherwise = rest ? unquote(rest) : "";
    found->columns[i].role = skw_match_title(title, titles, ROLES, &found->columns[i].unit);
    if (found->columns[i].role >= 0)
      found->has[found->columns[i].role] = 1;
  }
  return found->has[RA] && found->has[DEC];
}

static skw_status number(const row *from, role which, const char *what, double unit,
                         double *value) {
  const char *text = from->texts[which];
  if (text && !skw_read_number(text, value))
    return skw_fail(SKW_ERROR_INPUT, "the %s '%s' is not a number", what, text);
  *value = text ? *value * (from->units[which] != 0 ? from->units[which] : unit) : 0;
  return isfinite(*value) ? SKW_OK : skw_fail(SKW_ERROR_INPUT, "the %s is too large", what);
}

static skw_status read_terms(parser *in, const char *text, skw_source *source) {
  char inner[1024];
  const size_t length = strlen(text), bracket = text[0] == '[';
  if (length >= sizeof inner || (bracket && text[length - 1] != ']'))
    return skw_fail(SKW_ERROR_INPUT, "the spectral index '%s' lacks its closing bracket", text);
  (void)snprintf(inner, sizeof inner, "%.*s", (int)(length - 2 * bracket), text + bracket);
  SKW_TRY(skw_split(inner, (char)(bracket ? skw_guess_separator(inner) : ';'), &in->terms));
  if (in->terms.count > SKW_MAX_SPECTRAL_TERMS)
    return skw_fail(SKW_ERROR_INPUT, "a source may have %d spectral terms at most",
                    SKW_MAX_SPECTRAL_TERMS);
  for (size_t i = 0; i < in->terms.count; i++)
    if (!skw_read_number(in->terms.items[i], &source->terms[source->term_count++]))
      return skw_fail(SKW_ERROR_INPUT, "the spectral index '%s' is not a list of numbers", text);
  return SKW_OK;
}

static skw_status read_spectrum(parser *in, const row *from, skw_source *source) {
  const char *terms = from->texts[TERMS], *kind = from->texts[LOGARITHMIC];
  if (terms && (in->table.is_list || !skw_is_one_of(terms, "nan na n/a null none - --")))
    SKW_TRY(read_terms(in, terms, source));
  /* WSClean takes "[false]" for true, and the DSA-110 pipeline relies on that. */
  source->logarithmic = !kind || skw_is_one_of(kind, "true t yes 1 [true] [false] []");
  if (kind && !source->logarithmic && !skw_is_one_of(kind, "false f no 0"))
    return skw_fail(SKW_ERROR_INPUT, "LogarithmicSI is '%s', not true or false", kind);
  SKW_TRY(number(from, FREQUENCY, "reference frequency", 1, &source->reference_frequency));
  const double reference = source->reference_frequency;
  if (reference < 0 || (reference > 0 && reference < 1e5))
    return skw_fail(SKW_ERROR_INPUT, "the reference frequency is %g Hz; is its unit missing?",
                    reference);
  if (reference == 0 && source->term_count > 0 && in->table.is_list && !from->texts[FREQUENCY])
    return skw_fail(SKW_ERROR_INPUT, "a spectral index needs a ReferenceFrequency");
  return SKW_OK;
}

static skw_status read_shape(const table *kind, const row *from, skw_source *source) {
  const char *type = from->texts[TYPE];
  if (type && skw_is_one_of(type, "point"))
    return SKW_OK;
  const int gaussian = type && skw_is_one_of(type, "gaussian");
  /* In a catalogue the type may be any classification. */
  if (type && !gaussian && kind->is_list)
    return skw_fail(SKW_ERROR_INPUT, "the type '%s' is not POINT or GAUSSIAN", type);
  if (gaussian && (!from->texts[MAJOR] || !from->texts[MINOR]))
    return skw_fail(SKW_ERROR_INPUT, "a Gaussian needs its major and minor axes");
  SKW_TRY(number(from, MAJOR, "major axis", SKW_ARCSEC, &source->major));
  SKW_TRY(number(from, MINOR, "minor axis", SKW_ARCSEC, &source->minor));
  SKW_TRY(number(from, ANGLE, "orientation", SKW_DEGREE, &source->angle));
  if (!from->texts[MINOR])
    source->minor = source->major;
  if (fmin(source->major, source->minor) < 0 || fmax(source->major, source->minor) > M_PI)
    return skw_fail(SKW_ERROR_INPUT, "an axis is negative, or larger than the sky");
  return SKW_OK;
}

static skw_status read_source(parser *in, const row *from, skw_source *source) {
  static const char *const needed[] = {"right ascension", "declination", "flux"};
  for (role which = RA; which <= FLUX_I; which++)
    if (!from->texts[which])
      return skw_fail(SKW_ERROR_INPUT, "the %s is missing", needed[which - RA]);
  /* In a list, DP3 takes a bare number for radians, and other tools take it for degrees. */
  const double bare = in->table.is_list ? 0 : SKW_DEGREE;
  SKW_TRY(skw_read_ra(from->texts[RA], from->units[RA] ? from->units[RA] : bare, &source->ra));
  SKW_TRY(skw_read_dec(from->texts[DEC], from->units[DEC] ? from->units[DEC] : bare, &source->dec));
  for (role which = FLUX_I; which <= FLUX_V; which++)
    SKW_TRY(number(from, which, "flux", 1, &source->stokes[which - FLUX_I]));
  double rotation = 0;
  SKW_TRY(number(from, ROTATION, "rotation measure", 1, &rotation));
  if (rotation != 0)
    return skw_fail(SKW_ERROR_INPUT, "rotation measures are not supported; give Q and U");
  if (from->texts[NAME])
    (void)snprintf(source->name, sizeof source->name, "%s", from->texts[NAME]);
  else
    (void)snprintf(source->name, sizeof source->name, "line%zu", in->lines.number);
  SKW_TRY(read_spectrum(in, from, source));
  return read_shape(&in->table, from, source);
}

static skw_status read_row(parser *in, const char *line, skw_sky *sky) {
  const table *kind = &in->table;
  /* DP3 lets a header without commas stand above rows that have them. */
  const int own_separator = kind->is_list && kind->separator == ' ';
  SKW_TRY(skw_split(line, (char)(own_separator ? skw_guess_separator(line) : kind->separator),
                    &in->fields));
  if (in->fields.count > kind->header.count)
    return skw_fail(SKW_ERROR_INPUT, "it has %zu columns, and the header has %zu", in->fields.count,
                    kind->header.count);
  row found = {0};
  for (size_t i = 0; i < kind->header.count; i++) {
    const int which = kind->columns[i].role;
    const int given = i < in->fields.count && in->fields.items[i][0];
    const char *text = given ? in->fields.items[i] : kind->columns[i].otherwise;
    if (which >= 0 && text[0] && !found.texts[which]) {
      found.texts[which] = text;
      found.units[which] = kind->columns[i].unit;
    }
  }
  const int is_patch =
      kind->is_list && kind->has[NAME] && !found.texts[NAME] && !found.texts[FLUX_I];
  if (is_patch)
    return SKW_OK;
  skw_source source = {0};
  SKW_TRY(read_source(in, &found, &source));
  return skw_sky_add(sky, &source);
}

/* A header may come again, as in files that were joined. Lines above the first are a title. */
static skw_status read_line(parser *in, const char *line, skw_sky *sky) {
  if (in->has_header && !skw_is_comment(line)) {
    const skw_status status = read_row(in, line, sky);
    if (status != SKW_ERROR_INPUT)
      return status;
    if (!read_header(line, &in->candidate) || !in->candidate.has[FLUX_I])
      return read_row(in, line, sky);
  } else if (!read_header(line, &in->candidate) || (in->has_header && !in->candidate.is_list)) {
    return SKW_OK;
  }
  if (!in->candidate.has[FLUX_I]) {
    in->fluxless_header = in->lines.number;
    return SKW_OK;
  }
  in->has_header = read_header(line, &in->table);
  return SKW_OK;
}

static skw_status read_lines(parser *in, const char *path, skw_sky *sky) {
  SKW_TRY(skw_lines_open(path, &in->lines));
  for (const char *line = skw_lines_next(&in->lines); line; line = skw_lines_next(&in->lines))
    SKW_TRY(skw_lines_blame(&in->lines, read_line(in, line, sky)));
  if (in->has_header)
    return SKW_OK;
  if (in->fluxless_header)
    return skw_fail(SKW_ERROR_INPUT, "%s, line %zu: no column is I, flux_jy or flux_mjy", path,
                    in->fluxless_header);
  return skw_fail(SKW_ERROR_INPUT,
                  "%s has no header line, such as 'Format = Name, Type, Ra, Dec, I' or "
                  "'name,ra_deg,dec_deg,flux_jy'",
                  path);
}

skw_status skw_sky_read(const char *path, skw_sky *sky) {
  parser *in = skw_allocate_zeroed(1, sizeof *in);
  if (!in)
    return SKW_ERROR_MEMORY;
  const skw_status status = read_lines(in, path, sky);
  skw_lines_close(&in->lines);
  skw_release(in);
  if (status != SKW_OK)
    skw_sky_release(sky);
  return status;
}

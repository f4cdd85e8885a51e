/* Lists and CSV catalogues. Lines above the first header are a title, and a header may come again,
 * as in files that were joined. */
#include <stdio.h>
#include <string.h>

#include "runtime/memory.h"
#include "sky/angles.h"
#include "sky/tables/format_line.h"

enum { MOST_TITLE_LINES = 1000 };

typedef struct parser {
  skw_reading *in;
  skw_table candidate;
  char names[SKW_MAX_LINE], defaults[SKW_MAX_LINE]; /* of the candidate, and of the table */
  char separator;
  bool has_header, header_is_comment;
  size_t rows;      /* since the header */
  char fault[512];  /* of the last line that was nearly a header */
  double flux, dec; /* summed since the header */
} parser;

static skw_status fill_table(parser *p, const char *line, char *names, skw_table *table) {
  table->count = 0;
  table->is_list = table->has_nulls = table->is_reported = false;
  if (skw_format_line_find(line, names))
    return skw_format_line_read(names, table);
  skw_line_items *fields = &p->in->fields;
  line += skw_is_comment(line) ? strspn(line, "# \t") : 0;
  if (skw_split(line, skw_guess_separator(line), fields) != SKW_OK)
    return SKW_OK;
  for (size_t i = 0; i < fields->count; i++) {
    char *rest = fields->items[i];
    const char *title = strsep(&rest, "=");
    if (rest && strncasecmp(title, "format", 6) == 0 && !title[6 + strspn(title + 6, " \t")])
      return skw_fail(SKW_ERROR_INPUT, "'Format =' must begin the header, and is in column %zu",
                      i + 1);
    skw_table_column *column = skw_table_add(table, title, strlen(title));
    if (rest) {
      rest += strspn(rest, " '\"");
      column->otherwise = names;
      names += 1 + sprintf(names, "%.*s", (int)strcspn(rest, "'\""), rest);
    }
  }
  return SKW_OK;
}

static bool could_be_header(parser *p, const char *line) {
  skw_status status = fill_table(p, line, p->names, &p->candidate);
  const bool nearly = skw_table_match(&p->candidate) || p->candidate.is_list || status != SKW_OK;
  if (status == SKW_OK)
    status = skw_table_require(p->in, &p->candidate);
  if (status != SKW_OK && nearly)
    (void)snprintf(p->fault, sizeof p->fault, "line %zu: %s", p->in->number, skw_last_error());
  return status == SKW_OK;
}

static skw_status take_header(parser *p, const char *line) {
  skw_table *table = &p->in->table;
  SKW_TRY(fill_table(p, line, p->defaults, table));
  skw_table_match(table);
  p->has_header = true;
  p->header_is_comment = skw_is_comment(line);
  p->separator = skw_guess_separator(line + (p->header_is_comment ? strspn(line, "# \t") : 0));
  p->rows = 0;
  p->flux = p->dec = 0;
  return skw_table_require(p->in, table);
}

/* As VizieR and spreadsheets put below the titles. */
static bool is_row_of_units(const parser *p, const char *const *cells) {
  const skw_table *table = &p->in->table;
  const char *text = cells[table->first[SKW_ROLE_DEC] - table->columns];
  return p->rows == 0 && !strpbrk(text, "0123456789") && skw_read_unit(text, skw_angle_units) != 0;
}

static skw_status take_units(skw_table *table, const char *const *cells) {
  for (size_t i = 0; i < table->count; i++)
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): split_row has set a cell for each column
    (void)snprintf(table->columns[i].unit_text, sizeof table->columns->unit_text, "%s", cells[i]);
  return skw_table_take_units(table);
}

static skw_status split_row(parser *p, const char *line, const char **cells) {
  const skw_table *table = &p->in->table;
  skw_line_items *fields = &p->in->fields;
  SKW_TRY(table->is_list ? skw_format_line_split(table, line, fields)
                         : skw_split(line, p->separator, fields));
  size_t wanted = 0;
  for (size_t i = 0; i < table->count; i++) {
    const bool has_cell = !table->columns[i].is_fixed;
    cells[i] = has_cell && wanted < fields->count ? fields->items[wanted] : "";
    wanted += has_cell;
  }
  return fields->count > wanted
             ? skw_fail(SKW_ERROR_INPUT, "it has %zu columns, and the header has %zu",
                        fields->count, wanted)
             : SKW_OK;
}

static bool adds_up(const parser *p, const char *const *cells, skw_role role, double sum) {
  const skw_table *table = &p->in->table;
  double value = 0;
  return !table->first[role] ||
         (skw_read_number(cells[table->first[role] - table->columns], &value) &&
          fabs(value - sum) <= 0.01 * fabs(sum));
}

/* A source may be named Sum. A spreadsheet's last row lacks a position, or has the sum of them. */
static bool is_row_of_totals(parser *p, const char *line, const char *const *cells) {
  const skw_table *table = &p->in->table;
  const char *ra = cells[table->first[SKW_ROLE_RA] - table->columns];
  const char *dec = cells[table->first[SKW_ROLE_DEC] - table->columns];
  if (!skw_is_total(line))
    return false;
  if (!*ra || !*dec || skw_is_total(ra) || skw_is_total(dec))
    return true;
  const bool summed = p->rows > 1 && adds_up(p, cells, SKW_ROLE_I, p->flux) &&
                      adds_up(p, cells, SKW_ROLE_DEC, p->dec);
  if (summed)
    skw_reading_doubt(p->in, SKW_DOUBT_TOTAL);
  return summed;
}

static void add_cell(const skw_table *table, const char *const *cells, skw_role role, double *sum) {
  double value = 0;
  if (table->first[role] && skw_read_number(cells[table->first[role] - table->columns], &value))
    *sum += value;
}

static skw_status read_row(parser *p, const char *line) {
  skw_table *table = &p->in->table;
  const char *cells[SKW_MAX_FIELDS];
  SKW_TRY(split_row(p, line, cells));
  if (is_row_of_units(p, cells))
    return take_units(table, cells);
  if (is_row_of_totals(p, line, cells))
    return SKW_OK;
  skw_source source = {0};
  SKW_TRY(skw_table_read_row(p->in, cells, &source));
  p->rows++;
  add_cell(table, cells, SKW_ROLE_I, &p->flux);
  add_cell(table, cells, SKW_ROLE_DEC, &p->dec);
  return skw_table_keep(p->in, &source);
}

/* PyBDSF's comments give the frequency and the equinox. */
static void read_remark(skw_reading *in, const char *line) {
  static const char *const keys[] = {"Reference frequency", "Equinox", "RADESYS"};
  line += strspn(line, "#\" \t");
  in->says_pybdsf |= strncasecmp(line, "Generated by PyBDS", 18) == 0;
  const char *value = strpbrk(line, ":=");
  for (size_t i = 0; value && i < sizeof keys / sizeof *keys; i++) {
    if (strncasecmp(line, keys[i], strlen(keys[i])) != 0)
      continue;
    char text[64];
    (void)snprintf(text, sizeof text, "%s", value + 1 + strspn(value + 1, " \t"));
    for (size_t length = strlen(text); length > 0 && strchr("\",;|\t ", text[length - 1]);)
      text[--length] = 0;
    if (skw_reading_keyword(in, keys[i], text) != SKW_OK)
      skw_reading_log(in, SKW_LOG_WARNING, "line %zu is not used: %s", in->number,
                      skw_last_error());
  }
}

/* Once there is a header, a comment is most likely an old one, unless its writer always has it so.
 */
static skw_status read_comment(parser *p, const char *line) {
  read_remark(p->in, line);
  const bool is_format = skw_format_line_find(line, p->names);
  const bool bracketed = line[strspn(line, "# \t")] == '(';
  const bool may_replace = is_format ? bracketed || p->header_is_comment
                                     : p->in->says_pybdsf && strcasestr(line, "Isl_id");
  return (!p->has_header || may_replace) && could_be_header(p, line) ? take_header(p, line)
                                                                     : SKW_OK;
}

static bool is_row_of_a_list(parser *p, const char *line) {
  skw_line_items *fields = &p->in->fields;
  return !*p->fault && skw_split(line, ',', fields) == SKW_OK && fields->count >= 5 &&
         skw_is_one_of(fields->items[1], "point gaussian");
}

static skw_status assume_format(parser *p, const char *line) {
  static const char format[] =
      "format = Name, Type, Ra, Dec, I, Q, U, V, MajorAxis, MinorAxis, Orientation";
  skw_reading_log(p->in, SKW_LOG_WARNING, "it has no format line, so it is read as by DP3: %s",
                  format);
  SKW_TRY(take_header(p, format));
  return read_row(p, line);
}

static skw_status read_line(parser *p, const char *line) {
  if (skw_is_comment(line))
    return read_comment(p, line);
  if (p->has_header && skw_format_line_find(line, p->names))
    return take_header(p, line);
  if (!p->has_header) {
    read_remark(p->in, line);
    return could_be_header(p, line)    ? take_header(p, line)
           : is_row_of_a_list(p, line) ? assume_format(p, line)
                                       : SKW_OK;
  }
  const skw_status status = read_row(p, line);
  if (status != SKW_ERROR_INPUT)
    return status;
  /* The second reading only brings its message back. */
  return could_be_header(p, line) ? take_header(p, line) : read_row(p, line);
}

static skw_status read_lines(parser *p, skw_lines *lines) {
  size_t titles = 0;
  for (const char *line = NULL; titles <= MOST_TITLE_LINES && (line = skw_lines_next_row(lines));) {
    p->in->number = lines->number;
    SKW_TRY(skw_lines_blame(lines, read_line(p, line)));
    titles += !p->has_header && !skw_is_comment(line);
  }
  if (p->has_header)
    return SKW_OK;
  if (*p->fault)
    return skw_fail(SKW_ERROR_INPUT, "%s, %s", lines->path, p->fault);
  return skw_fail(SKW_ERROR_INPUT,
                  "%s has no header line, such as 'Format = Name, Type, Ra, Dec, I' or "
                  "'name,ra_deg,dec_deg%s'",
                  lines->path, p->in->positions_do ? "" : ",flux_jy");
}

skw_status skw_table_read_text(skw_reading *in, skw_lines *lines) {
  parser *p = skw_allocate_zeroed(1, sizeof *p);
  if (!p)
    return SKW_ERROR_MEMORY;
  p->in = in;
  const skw_status status = read_lines(p, lines);
  skw_release(p);
  return status;
}

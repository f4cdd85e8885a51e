/* astropy's ECSV: YAML in comments, a line of titles, and rows. */
#include <string.h>

#include "sky/tables/astropy.h"

static bool is_signature(const char *line) {
  return strncasecmp(line + strspn(line, "#\" \t"), "%ECSV", 5) == 0;
}

/* From the signature's line, which it has just read, to the titles. The lines keep their numbers.
 */
static const char *gather_yaml(skw_lines *lines, skw_text *yaml) {
  size_t written = lines->number;
  const char *line = NULL;
  skw_text_print(yaml, "\n");
  while ((line = skw_lines_next(lines)) && *line == '#') {
    if (yaml->length > SKW_MAX_ASTROPY_HEADER || line[1] == '#')
      continue;
    while (++written < lines->number && yaml->length <= SKW_MAX_ASTROPY_HEADER)
      skw_text_print(yaml, "\n");
    skw_text_print(yaml, "%s\n", line + 1 + (line[1] == ' '));
  }
  return line;
}

static skw_status split(skw_reading *in, const char *line, char delimiter) {
  SKW_TRY(skw_split_strictly(line, delimiter, &in->fields));
  return in->fields.count == in->table.count
             ? SKW_OK
             : skw_fail(SKW_ERROR_INPUT, "it has %zu columns, and the ECSV header has %zu",
                        in->fields.count, in->table.count);
}

static skw_status check_titles(skw_reading *in, const char *line, char delimiter) {
  SKW_TRY(split(in, line, delimiter));
  for (size_t i = 0; i < in->table.count; i++) {
    const skw_table_column *column = &in->table.columns[i];
    if (strncasecmp(column->title, in->fields.items[i], sizeof column->title - 1) != 0)
      return skw_fail(SKW_ERROR_INPUT, "column %zu is '%s' here, but '%s' in the ECSV header",
                      i + 1, in->fields.items[i], column->title);
  }
  return SKW_OK;
}

static skw_status describe(skw_reading *in, const skw_text *yaml, char *delimiter) {
  SKW_TRY(skw_astropy_describe(in, yaml, delimiter));
  skw_table_match(&in->table);
  SKW_TRY(skw_table_require(in, &in->table));
  return skw_table_take_units(&in->table);
}

static skw_status read_header(skw_reading *in, skw_lines *lines, char *delimiter) {
  skw_text yaml = {0};
  in->table.count = 0;
  in->table.has_nulls = true;
  in->table.is_reported = false;
  in->frame = (skw_celestial){0};
  in->frequency = 0;
  *delimiter = ' ';
  const char *titles = gather_yaml(lines, &yaml);
  const skw_status status = describe(in, &yaml, delimiter);
  skw_text_release(&yaml);
  if (status != SKW_OK)
    return skw_fail(status, "%s: %s", in->path, skw_last_error());
  return titles ? skw_lines_blame(lines, check_titles(in, titles, *delimiter))
                : skw_fail(SKW_ERROR_INPUT, "%s ends within its ECSV header", in->path);
}

static skw_status read_row(skw_reading *in, const char *line, char delimiter) {
  /* astropy writes a name such as #3 without quotes, and then reads its row as a comment. */
  if (*line == '#') {
    if (line[1] != ' ' && split(in, line, delimiter) == SKW_OK)
      skw_reading_doubt(in, SKW_DOUBT_COMMENT);
    return SKW_OK;
  }
  skw_source source = {0};
  SKW_TRY(split(in, line, delimiter));
  SKW_TRY(skw_table_read_row(in, (const char *const *)in->fields.items, &source));
  return skw_table_keep(in, &source);
}

bool skw_table_is_ecsv(const char *text) {
  for (const char *at = text; (at = strchr(at, '%')); at++) {
    const char *start = at;
    while (start > text && strchr("#\" \t", start[-1]))
      start--;
    if (is_signature(start) && (start == text || start[-1] == '\n'))
      return true;
  }
  return false;
}

skw_status skw_table_read_ecsv(skw_reading *in, skw_lines *lines) {
  char delimiter = 0;
  for (const char *line = NULL; (line = skw_lines_next_row(lines));) {
    in->number = lines->number;
    if (is_signature(line))
      SKW_TRY(read_header(in, lines, &delimiter));
    else if (delimiter)
      SKW_TRY(skw_lines_blame(lines, read_row(in, line, delimiter)));
  }
  return SKW_OK;
}

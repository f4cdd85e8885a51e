/* Layout files: east, north and up in metres, or ITRF x, y and z, with or without a header. */
#include <stdio.h>
#include <string.h>

#include "io/lines.h"
#include "runtime/error.h"
#include "simulate/layout.h"

typedef enum role { EAST, NORTH, UP, DIAMETER, NAME, ROLES } role;

static const skw_unit lengths[] = {{"m metres meters", 1}, {"km", 1e3}, {0}};
static const skw_title titles[ROLES] = {{"east easting e x", lengths},
                                        {"north northing n y", lengths},
                                        {"up u z height altitude elevation", lengths},
                                        {"diameter dish dishdiameter diam", lengths},
                                        {"name station antenna ant id tile pad", NULL}};

typedef struct columns {
  size_t count; /* zero until a header or a first row has been seen */
  int roles[SKW_MAX_FIELDS];
  double units[SKW_MAX_FIELDS];
} columns;

static int read_header(const skw_line_items *fields, columns *table) {
  columns found = {.count = fields->count};
  int has[ROLES] = {0};
  for (size_t i = 0; i < fields->count; i++) {
    const int which = skw_match_title(fields->items[i], titles, ROLES, &found.units[i]);
    found.roles[i] = which >= 0 && !has[which]++ ? which : -1;
  }
  if (has[EAST] && has[NORTH])
    *table = found;
  return has[EAST] && has[NORTH];
}

/* Without a header, the first row shows the columns. Leaves the count at zero for a title. */
static skw_status guess_columns(const skw_line_items *fields, char separator, columns *table) {
  double value = 0;
  size_t numbers = 0;
  for (size_t i = 0; i < fields->count; i++)
    numbers += (size_t)skw_read_number(fields->items[i], &value);
  const size_t named = fields->count > 0 && !skw_read_number(fields->items[0], &value);
  const int is_title = separator == ' ' ? numbers + 1 < fields->count : named;
  if (fields->count < 2 || numbers == 0 || (is_title && (numbers < 2 || separator == ' ')))
    return SKW_OK;
  if (fields->count - named > 3 || fields->count - named < 2)
    return skw_fail(SKW_ERROR_INPUT,
                    "these %zu columns need a header, such as 'name,east,north,up'", fields->count);
  *table = (columns){.count = fields->count, .roles = {NAME}};
  for (size_t i = named; i < fields->count; i++)
    table->roles[i] = (int)(i - named);
  return SKW_OK;
}

static skw_status read_station(const skw_line_items *fields, const columns *table,
                               skw_layout *layout) {
  if (fields->count > table->count)
    return skw_fail(SKW_ERROR_INPUT, "it has %zu columns, not %zu", fields->count, table->count);
  if (layout->count == SKW_MAX_LAYOUT_STATIONS)
    return skw_fail(SKW_ERROR_INPUT, "a layout may have %d stations", SKW_MAX_LAYOUT_STATIONS);
  skw_station station = {0};
  (void)snprintf(station.name, sizeof station.name, "A%zu", layout->count);
  for (size_t i = 0; i < table->count; i++) {
    const int which = table->roles[i];
    const char *text = i < fields->count ? fields->items[i] : "";
    double value = 0;
    if (which == NAME && text[0])
      (void)snprintf(station.name, sizeof station.name, "%s", text);
    if (which < 0 || which == NAME || (which == DIAMETER && !text[0]))
      continue;
    if (!skw_read_number(text, &value) || fabs(value) > 1e9 || (which == DIAMETER && value < 0))
      return skw_fail(SKW_ERROR_INPUT, "'%s' in column %zu is not a length", text, i + 1);
    value *= table->units[i] != 0 ? table->units[i] : 1;
    *(which == DIAMETER ? &station.diameter : &station.position[which]) = value;
  }
  layout->stations[layout->count++] = station;
  return SKW_OK;
}

static skw_status read_line(const char *line, columns *table, skw_layout *layout) {
  if (skw_is_total(line))
    return SKW_OK;
  skw_line_items fields;
  const int is_comment = skw_is_comment(line);
  const char *text = is_comment ? line + strspn(line, " \t#") : line;
  const char separator = skw_guess_separator(text);
  const skw_status status = skw_split(text, separator, &fields);
  if (is_comment) {
    /* It is the header only if it has nothing but known titles. */
    columns found;
    int known = status == SKW_OK && layout->count == 0 && read_header(&fields, &found);
    for (size_t i = 0; known && i < found.count; i++)
      known = found.roles[i] >= 0;
    if (known)
      *table = found;
    return SKW_OK;
  }
  SKW_TRY(status);
  if (read_header(&fields, table))
    return SKW_OK;
  if (table->count == 0)
    SKW_TRY(guess_columns(&fields, separator, table));
  return table->count ? read_station(&fields, table, layout) : SKW_OK;
}

/* Positions about the Earth's centre become offsets from the ground under their mean. */
static void bring_to_site(skw_layout *layout) {
  double mean[3] = {0}, origin[3], axes[3][3];
  for (size_t i = 0; i < layout->count; i++) {
    const double *at = layout->stations[i].position;
    if (hypot(hypot(at[0], at[1]), at[2]) < 6.3e6)
      return;
    for (int axis = 0; axis < 3; axis++)
      mean[axis] += at[axis];
  }
  layout->longitude = atan2(mean[1], mean[0]);
  layout->latitude = atan2(mean[2], 0.99330562 * hypot(mean[0], mean[1]));
  skw_site_frame(layout->latitude, layout->longitude, origin, axes);
  for (size_t i = 0; i < layout->count; i++) {
    double *at = layout->stations[i].position;
    const double offset[] = {at[0] - origin[0], at[1] - origin[1], at[2] - origin[2]};
    for (int axis = 0; axis < 3; axis++)
      at[axis] = axes[axis][0] * offset[0] + axes[axis][1] * offset[1] + axes[axis][2] * offset[2];
  }
}

skw_status skw_layout_read(const char *path, skw_layout *layout) {
  skw_lines lines;
  SKW_TRY(skw_lines_open(path, &lines));
  columns table = {0};
  skw_status status = SKW_OK;
  for (const char *line = NULL; status == SKW_OK && (line = skw_lines_next(&lines));)
    status = skw_lines_blame(&lines, read_line(line, &table, layout));
  skw_lines_close(&lines);
  SKW_TRY(status);
  if (layout->count < 2)
    return skw_fail(SKW_ERROR_INPUT, "%s needs two or more lines of east, north and up, in metres",
                    path);
  bring_to_site(layout);
  return SKW_OK;
}

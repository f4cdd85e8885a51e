#include "sky/tables/row.h"

#include <stdio.h>
#include <string.h>

#include "sky/angles.h"

static const char *const descriptions[SKW_ROLES] = {[SKW_ROLE_RA] = "right ascension",
                                                    [SKW_ROLE_RA_MINUTES] = "count of minutes",
                                                    [SKW_ROLE_RA_SECONDS] = "count of seconds",
                                                    [SKW_ROLE_DEC] = "declination",
                                                    [SKW_ROLE_DEC_MINUTES] = "count of minutes",
                                                    [SKW_ROLE_DEC_SECONDS] = "count of seconds",
                                                    [SKW_ROLE_I] = "flux",
                                                    [SKW_ROLE_Q] = "flux",
                                                    [SKW_ROLE_U] = "flux",
                                                    [SKW_ROLE_V] = "flux",
                                                    [SKW_ROLE_FREQUENCY] = "reference frequency",
                                                    [SKW_ROLE_MAJOR] = "major axis",
                                                    [SKW_ROLE_MINOR] = "minor axis",
                                                    [SKW_ROLE_ANGLE] = "orientation",
                                                    [SKW_ROLE_PSF_MAJOR] = "PSF's major axis",
                                                    [SKW_ROLE_PSF_MINOR] = "PSF's minor axis",
                                                    [SKW_ROLE_PSF_ANGLE] = "PSF's orientation",
                                                    [SKW_ROLE_ROTATION] = "rotation measure",
                                                    [SKW_ROLE_FRACTION] = "polarised fraction",
                                                    [SKW_ROLE_POLARIZATION_ANGLE] =
                                                        "polarisation angle",
                                                    [SKW_ROLE_WAVELENGTH] = "reference wavelength"};

static const char truths[] = "true t yes y 1";

skw_status skw_row_number(const skw_row *row, skw_role role, double unit, double *value) {
  const char *text = row->texts[role], *what = descriptions[role];
  *value = 0;
  if (!text)
    return SKW_OK;
  const skw_table_column *column = row->columns[role];
  unit = column->unit != 0 ? column->unit : unit;
  if (!skw_read_quantity(text, column->known->title.units, value, &unit))
    return skw_fail(SKW_ERROR_INPUT, "the %s '%s' is not a number", what, text);
  if (unit == 0 && *value != 0)
    return skw_fail(SKW_ERROR_INPUT, "the column '%s' needs a unit, as in '%s (%s)'", column->title,
                    column->title, role == SKW_ROLE_I ? "mJy" : "deg");
  *value *= unit;
  return isfinite(*value) ? SKW_OK : skw_fail(SKW_ERROR_INPUT, "the %s is too large", what);
}

skw_status skw_row_truth(const skw_row *row, skw_role role, bool *value) {
  const char *text = row->texts[role];
  if (!text)
    return SKW_OK;
  *value = skw_is_one_of(text, truths);
  return *value || skw_is_one_of(text, "false f no n 0")
             ? SKW_OK
             : skw_fail(SKW_ERROR_INPUT, "%s is '%s', not true or false", row->columns[role]->title,
                        text);
}

bool skw_is_null(const char *text) {
  return skw_is_one_of(text, "nan na n/a null none - -- ---");
}

static bool is_needed(const skw_reading *in, skw_role role) {
  return role == SKW_ROLE_RA || role == SKW_ROLE_DEC || (role == SKW_ROLE_I && !in->positions_do);
}

static bool is_empty(const skw_reading *in, skw_role role, const char *text) {
  const skw_table *table = &in->table;
  if (!text || !*text)
    return true;
  if (role == SKW_ROLE_NAME || role == SKW_ROLE_DEC_SIGN ||
      (is_needed(in, role) && !table->has_nulls))
    return false;
  /* LSMTool writes N/A. */
  return table->is_list ? skw_is_one_of(text, "n/a") : skw_is_null(text);
}

/* Two columns for one quantity, such as flux_jy and flux_mjy. The first is used. */
static bool disagrees(const skw_row *row, const skw_table_column *column, const char *text) {
  const skw_table_column *first = row->columns[column->role];
  double a = 0, b = 0;
  if (column->role < SKW_ROLE_I || !skw_read_number(row->texts[column->role], &a) ||
      !skw_read_number(text, &b))
    return false;
  /* An angle's usual unit depends on the table. */
  if (column->known->title.units == skw_angle_units && (first->unit == 0) != (column->unit == 0))
    return false;
  a *= first->unit != 0 ? first->unit : 1;
  b *= column->unit != 0 ? column->unit : 1;
  return fabs(a - b) > 0.01 * fabs(a);
}

static void gather(const char *const *cells, skw_row *row) {
  const skw_table *table = &row->in->table;
  bool disagreement = false;
  for (size_t i = 0; i < table->count; i++) {
    const skw_table_column *column = &table->columns[i];
    if (!column->role ||
        (column->mask && skw_is_one_of(cells[column->mask - table->columns], truths)))
      continue;
    const char *text = is_empty(row->in, column->role, cells[i]) ? column->otherwise : cells[i];
    if (is_empty(row->in, column->role, text))
      continue;
    if (row->texts[column->role]) {
      disagreement |= disagrees(row, column, text);
      continue;
    }
    row->texts[column->role] = text;
    row->columns[column->role] = column;
  }
  if (disagreement)
    skw_reading_doubt(row->in, SKW_DOUBT_DISAGREEMENT);
}

skw_status skw_table_read_row(skw_reading *in, const char *const *cells, skw_source *source) {
  skw_row row = {.in = in};
  gather(cells, &row);
  const char *name = row.texts[SKW_ROLE_NAME];
  const bool is_list = in->table.is_list, in_patch = row.texts[SKW_ROLE_PATCH];
  if ((is_list || in_patch) && in->table.first[SKW_ROLE_NAME] && !name) {
    if (row.texts[SKW_ROLE_I] && !(is_list && in_patch))
      skw_reading_doubt(in, SKW_DOUBT_NAMELESS);
    return SKW_OK;
  }
  for (skw_role role = SKW_ROLE_RA; role <= SKW_ROLE_I; role++) {
    if (!is_needed(in, role) || row.texts[role])
      continue;
    if (!in->table.has_nulls)
      return skw_fail(SKW_ERROR_INPUT, "the %s is missing", descriptions[role]);
    skw_reading_doubt(in, SKW_DOUBT_NULL);
    return SKW_OK;
  }
  double north = 0;
  SKW_TRY(skw_row_position(&row, source, &north));
  SKW_TRY(skw_row_spectrum(&row, source));
  SKW_TRY(skw_row_shape(&row, north, source));
  if (!row.texts[SKW_ROLE_I])
    source->stokes[0] = NAN;
  if (name && in->positions_do && strlen(name) >= sizeof source->name)
    skw_reading_doubt(in, SKW_DOUBT_LONG_NAME);
  if (name)
    (void)snprintf(source->name, sizeof source->name, "%s", name);
  else
    (void)snprintf(source->name, sizeof source->name, "%s%zu", in->place, in->number);
  return SKW_OK;
}

skw_status skw_table_keep(skw_reading *in, const skw_source *source) {
  if (!*source->name)
    return SKW_OK;
  if (!in->table.is_reported)
    skw_table_report(in);
  in->table.is_reported = true;
  if (in->sky->count == SKW_MAX_SOURCES)
    return skw_fail(SKW_ERROR_INPUT, "a file may hold %d sources at most", SKW_MAX_SOURCES);
  return skw_sky_add(in->sky, source);
}

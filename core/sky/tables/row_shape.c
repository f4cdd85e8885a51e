/* A row's size and orientation. */
#include <string.h>

#include "math/units.h"
#include "sky/tables/row.h"

typedef struct ellipse {
  double major, minor, angle;
} ellipse;

/* The minor axis and the angle are the roles that follow. */
static skw_status read_ellipse(const skw_row *row, skw_role major, double unit, ellipse *shape) {
  SKW_TRY(skw_row_number(row, major, unit, &shape->major));
  SKW_TRY(skw_row_number(row, major + 1, unit, &shape->minor));
  SKW_TRY(skw_row_number(row, major + 2, SKW_DEGREE, &shape->angle));
  if (!row->texts[major + 1])
    shape->minor = shape->major;
  if (fmin(shape->major, shape->minor) < 0 || fmax(shape->major, shape->minor) > M_PI)
    return skw_fail(SKW_ERROR_INPUT, "an axis is negative, or larger than the sky");
  return SKW_OK;
}

/* Covariances subtract. An axis that is no longer than the beam's becomes zero. */
static ellipse deconvolve(ellipse fitted, ellipse beam) {
  const double a = fitted.major * fitted.major, b = fitted.minor * fitted.minor;
  const double c = beam.major * beam.major, d = beam.minor * beam.minor;
  const double x = (a - b) * cos(2 * fitted.angle) - (c - d) * cos(2 * beam.angle);
  const double y = (a - b) * sin(2 * fitted.angle) - (c - d) * sin(2 * beam.angle);
  const double sum = a + b - c - d, spread = hypot(x, y);
  return (ellipse){sqrt(fmax(0, sum + spread) / 2), sqrt(fmax(0, sum - spread) / 2),
                   atan2(y, x) / 2};
}

static bool is_upper_limit(const skw_row *row, skw_role role) {
  return row->texts[role] && *row->texts[role] == '<';
}

/* Sizes without a unit are in degrees from PyBDSF, and else in arcseconds. Published tables keep
 * its titles but not its units, and excerpts keep its units but may lose its other titles. */
static skw_status check_unit(const skw_row *row, double size) {
  const skw_table_column *column = row->columns[SKW_ROLE_MAJOR];
  skw_reading *in = row->in;
  if (!column || column->unit != 0 || in->table.is_list || in->says_pybdsf ||
      !skw_read_number(row->texts[SKW_ROLE_MAJOR], &(double){0}))
    return SKW_OK;
  if (in->table.writer == SKW_WRITER_PYBDSF && size > SKW_DEGREE)
    return skw_fail(
        SKW_ERROR_INPUT,
        "%s is %s, and PyBDSF writes degrees; give the sizes a unit, as in '%s (arcsec)'",
        column->title, row->texts[SKW_ROLE_MAJOR], column->title);
  if (!in->table.writer && size > 0 && size < 0.1 * SKW_ARCSEC)
    skw_reading_doubt(in, SKW_DOUBT_TINY);
  return SKW_OK;
}

static skw_status read_size(const skw_row *row, ellipse *shape) {
  const skw_writer writer = row->in->table.writer;
  const double unit = writer == SKW_WRITER_PYBDSF ? SKW_DEGREE : SKW_ARCSEC;
  ellipse beam = {0};
  SKW_TRY(read_ellipse(row, SKW_ROLE_MAJOR, unit, shape));
  SKW_TRY(check_unit(row, shape->major));
  SKW_TRY(read_ellipse(row, SKW_ROLE_PSF_MAJOR, unit, &beam));
  if (is_upper_limit(row, SKW_ROLE_MAJOR_LIMIT))
    shape->major = shape->minor = 0;
  if (is_upper_limit(row, SKW_ROLE_MINOR_LIMIT))
    shape->minor = 0;
  if (beam.major > 0)
    *shape = deconvolve(*shape, beam);
  else if (writer && shape->major > 0 &&
           !skw_column_is(row->columns[SKW_ROLE_MAJOR], SKW_TITLE_DECONVOLVED))
    skw_reading_doubt(row->in, SKW_DOUBT_FITTED);
  return SKW_OK;
}

/* False for a point. In a catalogue the type may be any classification. */
static skw_status read_type(const skw_row *row, bool *extended) {
  const skw_table *table = &row->in->table;
  const char *type = row->texts[SKW_ROLE_TYPE];
  *extended =
      type ? !skw_is_one_of(type, "point") : !(table->is_list && table->first[SKW_ROLE_TYPE]);
  if (!type || !*extended)
    return SKW_OK;
  if (!skw_is_one_of(type, "gaussian"))
    return table->is_list || skw_is_one_of(type, "shapelet")
               ? skw_fail(SKW_ERROR_INPUT, "the type '%s' is not POINT or GAUSSIAN", type)
               : SKW_OK;
  return row->texts[SKW_ROLE_MAJOR] && row->texts[SKW_ROLE_MINOR]
             ? SKW_OK
             : skw_fail(SKW_ERROR_INPUT, "a Gaussian needs its major and minor axes");
}

static skw_status check_flux(const skw_row *row, bool extended) {
  const skw_table_column *flux = row->columns[SKW_ROLE_I];
  if (!flux)
    return SKW_OK;
  if (flux->per_beam && extended)
    return skw_fail(SKW_ERROR_INPUT,
                    "'%s' is a peak, in Jy a beam, but a source with a size needs its total flux",
                    flux->title);
  if (flux->per_beam)
    skw_reading_doubt(row->in, SKW_DOUBT_PEAK);
  return SKW_OK;
}

static skw_status orient(const skw_row *row, double north, skw_source *source) {
  const skw_table *table = &row->in->table;
  source->angle_is_absolute =
      !table->is_list && (table->writer || north != 0 ||
                          skw_column_is(row->columns[SKW_ROLE_DEC], SKW_TITLE_PUBLISHED) ||
                          skw_column_is(row->columns[SKW_ROLE_ANGLE], SKW_TITLE_PUBLISHED));
  SKW_TRY(skw_row_truth(row, SKW_ROLE_ABSOLUTE, &source->angle_is_absolute));
  if (source->angle_is_absolute)
    source->angle += north;
  return SKW_OK;
}

skw_status skw_row_shape(const skw_row *row, double north, skw_source *source) {
  bool extended = false;
  ellipse shape = {0};
  SKW_TRY(read_type(row, &extended));
  /* A point's sizes need not even be numbers. */
  const skw_status status = read_size(row, &shape);
  const bool sized = status == SKW_OK && (shape.major > 0 || shape.minor > 0);
  if (extended)
    SKW_TRY(status);
  else if (sized)
    skw_reading_doubt(row->in, SKW_DOUBT_SIZED_POINT);
  /* A peak that is only compared with a measured one needs no size. */
  const skw_table_column *flux = row->columns[SKW_ROLE_I];
  if (row->in->positions_do && flux && flux->per_beam)
    return SKW_OK;
  SKW_TRY(check_flux(row, extended && sized));
  if (!extended || !sized)
    return SKW_OK;
  source->major = shape.major;
  source->minor = shape.minor;
  source->angle = shape.angle;
  return orient(row, north, source);
}

/* Which column is which. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "sky/angles.h"
#include "sky/tables/table.h"

static const skw_unit fluxes[] = {{"jy jansky jybeam jybeam1 beam1jy", 1},
                                  {"mjy mjybeam mjybeam1 beam1mjy", 1e-3},
                                  {"ujy ujybeam ujybeam1 beam1ujy", 1e-6},
                                  {"njy", 1e-9},
                                  {"kjy", 1e3},
                                  {"whzm2 wm2hz wm2hz1 whz1m2 hz1m2w", 1e26},
                                  {0}};
const skw_unit skw_frequency_units[] = {{"hz", 1}, {"khz", 1e3}, {"mhz", 1e6}, {"ghz", 1e9}, {0}};
static const skw_unit rotations[] = {{"radm2 m2rad", 1}, {"degm2 m2deg", M_PI / 180}, {0}};
/* LSMTool gives these two their own titles as units. */
static const skw_unit fractions[] = {{"polarizedfraction", 1}, {"pct percent", 0.01}, {0}};
static const skw_unit lengths[] = {{"m referencewavelength", 1}, {"cm", 1e-2}, {"mm", 1e-3}, {0}};

// clang-format off
#define TITLE(role, names, units, traits) {SKW_ROLE_##role, {names, units}, traits}
#define ANGLE(role, names, traits) TITLE(role, names, skw_angle_units, traits)
const skw_known_title skw_known_titles[] = {
  TITLE(NAME, "uuid", NULL, SKW_TITLE_AEGEAN),
  TITLE(NAME, "name source sourcename id sourceid object gausid componentname", NULL, 0),
  TITLE(PATCH, "patch", NULL, 0),
  TITLE(TYPE, "type", NULL, 0),
  TITLE(FRAME, "reftype frame radesys radecsys", NULL, 0),
  TITLE(EQUINOX, "equinox", NULL, 0),
  TITLE(EPOCH, "epoch", NULL, 0),

  ANGLE(RA, "raj2000 ra2000 raicrs", SKW_TITLE_J2000),
  ANGLE(RA, "ra rightascension radegcont", 0),
  TITLE(RA, "rah rahh", NULL, SKW_TITLE_HOURS),
  TITLE(RA, "rad radd", NULL, SKW_TITLE_DEGREES),
  ANGLE(RA, "rab1950 ra1950", SKW_TITLE_B1950),
  ANGLE(RA, "glon l", SKW_TITLE_GALACTIC),
  ANGLE(RA, "lon", SKW_TITLE_GALACTIC | SKW_TITLE_AEGEAN),
  TITLE(RA_MINUTES, "ram ramm", NULL, 0),
  TITLE(RA_SECONDS, "ras rass", NULL, 0),
  /* This comes before the Galactic b. */
  ANGLE(MINOR, "b", SKW_TITLE_AEGEAN),
  ANGLE(DEC, "dej2000 de2000 deicrs", SKW_TITLE_J2000 | SKW_TITLE_PUBLISHED),
  ANGLE(DEC, "decj2000 dec2000 decicrs", SKW_TITLE_J2000),
  ANGLE(DEC, "dec de decl declination decdegcont", 0),
  TITLE(DEC, "decd decdd", NULL, SKW_TITLE_DEGREES),
  TITLE(DEC, "ded", NULL, SKW_TITLE_DEGREES | SKW_TITLE_PUBLISHED),
  TITLE(DEC, "dech dechh", NULL, SKW_TITLE_HOURS),
  ANGLE(DEC, "deb1950 decb1950 de1950 dec1950", SKW_TITLE_B1950),
  ANGLE(DEC, "glat b", SKW_TITLE_GALACTIC),
  ANGLE(DEC, "lat", SKW_TITLE_GALACTIC | SKW_TITLE_AEGEAN),
  TITLE(DEC_MINUTES, "decm decmm dem", NULL, 0),
  TITLE(DEC_SECONDS, "decs decss des", NULL, 0),
  TITLE(DEC_SIGN, "de- dec- decsign", NULL, 0),

  TITLE(I, "totalflux intflux integratedflux fluxtotal", fluxes, 0),
  TITLE(I, "i flux stokesi fluxdensity", fluxes, 0),
  TITLE(I, "fluxint fint sint ftot stot stotal", fluxes, SKW_TITLE_NEEDS_UNIT),
  TITLE(I, "s14", fluxes, SKW_TITLE_NEEDS_UNIT | SKW_TITLE_AT_1400_MHZ),
  TITLE(I, "peakflux", fluxes, SKW_TITLE_PEAK),
  TITLE(I, "fluxpeak fpeak speak", fluxes, SKW_TITLE_PEAK | SKW_TITLE_NEEDS_UNIT),
  TITLE(Q, "q stokesq totalq", fluxes, 0),
  TITLE(U, "u stokesu totalu", fluxes, 0),
  TITLE(V, "v stokesv totalv", fluxes, 0),
  TITLE(TERMS, "spectralindex specindex specindx spindex spinx spix alpha si", NULL, 0),
  TITLE(LOGARITHMIC, "logarithmicsi", NULL, 0),
  TITLE(FREQUENCY, "referencefrequency reffrequency reffreq frequency freq freq0", skw_frequency_units, 0),

  ANGLE(MAJOR, "dcmaj majaxisdeconv", SKW_TITLE_DECONVOLVED),
  ANGLE(MAJOR, "majoraxis majaxis major maj", 0),
  ANGLE(MAJOR, "a", SKW_TITLE_AEGEAN),
  ANGLE(MINOR, "dcmin minaxisdeconv", SKW_TITLE_DECONVOLVED),
  ANGLE(MINOR, "minoraxis minaxis minor min", 0),
  ANGLE(ANGLE, "dcpa posangdeconv", SKW_TITLE_DECONVOLVED | SKW_TITLE_PUBLISHED),
  ANGLE(ANGLE, "orientation positionangle posang pa", 0),
  ANGLE(PSF_MAJOR, "psfa", 0),
  ANGLE(PSF_MINOR, "psfb", 0),
  ANGLE(PSF_ANGLE, "psfpa", 0),
  TITLE(MAJOR_LIMIT, "lmajaxis lmaj", NULL, 0),
  TITLE(MINOR_LIMIT, "lminaxis lmin", NULL, 0),
  TITLE(ABSOLUTE, "orientationisabsolute", NULL, 0),

  TITLE(ROTATION, "rotationmeasure rm", rotations, 0),
  TITLE(FRACTION, "polarizedfraction polarisedfraction", fractions, 0),
  ANGLE(POLARIZATION_ANGLE, "polarizationangle polarisationangle", 0),
  TITLE(WAVELENGTH, "referencewavelength", lengths, 0),
  {0}};
// clang-format on

skw_table_column *skw_table_add(skw_table *table, const char *title, size_t length) {
  skw_table_column *column = &table->columns[table->count++];
  *column = (skw_table_column){0};
  (void)snprintf(column->title, sizeof column->title, "%.*s", (int)length, title);
  return column;
}

skw_table_column *skw_table_find(skw_table *table, const char *title) {
  for (size_t i = 0; i < table->count; i++)
    if (strncmp(table->columns[i].title, title, sizeof table->columns->title - 1) == 0)
      return &table->columns[i];
  return NULL;
}

const skw_known_title *skw_title_find(const char *title, skw_writer writer, double *unit) {
  /* astropy writes a SkyCoord as NAME.ra and NAME.dec. */
  const char *dot = strrchr(title, '.');
  if (dot && dot > title + 1 && skw_is_one_of(dot + 1, "ra dec l b"))
    title = dot + 1;
  *unit = 0;
  if (isdigit((unsigned char)title[strspn(title, "+-")]))
    return NULL;
  for (const skw_known_title *known = skw_known_titles; known->role; known++)
    if ((writer == SKW_WRITER_AEGEAN || !(known->traits & SKW_TITLE_AEGEAN)) &&
        skw_match_title(title, &known->title, 1, unit) == 0)
      return known;
  return NULL;
}

static bool has_title(const skw_table *table, const char *names) {
  for (size_t i = 0; i < table->count; i++)
    if (skw_match_title(table->columns[i].title, &(skw_title){names, skw_angle_units}, 1,
                        &(double){0}) == 0)
      return true;
  return false;
}

/* Neither program puts units in a CSV file, nor Aegean in any. */
static skw_writer recognise(const skw_table *table) {
  if (table->is_list)
    return SKW_WRITER_UNKNOWN;
  if (has_title(table, "islid gausid scode islrms isltotalflux dcmaj etotalflux"))
    return SKW_WRITER_PYBDSF;
  if (has_title(table, "a") && has_title(table, "psfa localrms errintflux erra"))
    return SKW_WRITER_AEGEAN;
  return SKW_WRITER_UNKNOWN;
}

static void withdraw(skw_table *table, skw_role first, skw_role last) {
  for (size_t i = 0; i < table->count; i++)
    if (table->columns[i].role >= first && table->columns[i].role <= last) {
      table->first[table->columns[i].role] = NULL;
      table->columns[i].role = SKW_ROLE_NONE;
    }
}

static void find_masks(skw_table *table) {
  for (skw_table_column *column = table->columns; column < table->columns + table->count;
       column++) {
    char title[sizeof column->title + 8];
    (void)snprintf(title, sizeof title, "%.71s.mask", column->title);
    column->mask = column->role ? skw_table_find(table, title) : NULL;
  }
}

bool skw_table_match(skw_table *table) {
  const unsigned parted = SKW_TITLE_HOURS | SKW_TITLE_DEGREES;
  skw_table_column *const end = table->columns + table->count;
  memset((void *)table->first, 0, sizeof table->first);
  table->writer = recognise(table);
  table->has_nulls |= table->writer != SKW_WRITER_UNKNOWN;
  for (skw_table_column *column = table->columns; column < end; column++) {
    const skw_known_title *known = skw_title_find(column->title, table->writer, &column->unit);
    column->known = known;
    column->per_beam = strcasestr(column->title, "beam") || skw_column_is(column, SKW_TITLE_PEAK);
    if (known && (!table->first[known->role] || known < table->first[known->role]->known))
      table->first[known->role] = column;
  }
  for (skw_table_column *column = table->columns; column < end; column++) {
    const skw_known_title *known = column->known;
    column->role = known && known == table->first[known->role]->known ? known->role : SKW_ROLE_NONE;
  }
  if (!skw_column_is(table->first[SKW_ROLE_RA], parted))
    withdraw(table, SKW_ROLE_RA_MINUTES, SKW_ROLE_RA_SECONDS);
  if (!skw_column_is(table->first[SKW_ROLE_DEC], parted))
    withdraw(table, SKW_ROLE_DEC_MINUTES, SKW_ROLE_DEC_SIGN);
  if (skw_column_is(table->first[SKW_ROLE_MAJOR], SKW_TITLE_DECONVOLVED))
    withdraw(table, SKW_ROLE_PSF_MAJOR, SKW_ROLE_MINOR_LIMIT);
  if (!table->first[SKW_ROLE_MAJOR])
    withdraw(table, SKW_ROLE_MINOR, SKW_ROLE_MINOR);
  find_masks(table);
  return table->first[SKW_ROLE_RA] && table->first[SKW_ROLE_DEC];
}

static skw_status take_unit(skw_table_column *column) {
  const char *text = column->unit_text;
  const skw_unit *units = column->known->title.units;
  if (!units || !text[strspn(text, "- ")])
    return SKW_OK;
  const double unit = skw_read_unit(text, units);
  if (unit == 0)
    return skw_fail(SKW_ERROR_INPUT,
                    "the unit '%s' of the column '%s' is unknown, or does not suit it", text,
                    column->title);
  if (column->unit != 0 && fabs(column->unit / unit - 1) > 1e-9)
    return skw_fail(SKW_ERROR_INPUT,
                    "the column '%s' has the unit '%s', which contradicts its title", column->title,
                    text);
  column->unit = unit;
  column->per_beam |= strcasestr(text, "beam") != NULL;
  return SKW_OK;
}

skw_status skw_table_take_units(skw_table *table) {
  for (size_t i = 0; i < table->count; i++)
    if (table->columns[i].role)
      SKW_TRY(take_unit(&table->columns[i]));
  return SKW_OK;
}

skw_status skw_table_require(const skw_reading *in, const skw_table *table) {
  if (!table->first[SKW_ROLE_RA] || !table->first[SKW_ROLE_DEC])
    return skw_fail(SKW_ERROR_INPUT, "no columns are ra and dec, or glon and glat");
  return table->first[SKW_ROLE_I] || in->positions_do
             ? SKW_OK
             : skw_fail(SKW_ERROR_INPUT, "no column is I, flux_jy or flux_mjy");
}

/* A table of sources in any format: what its columns mean, and how a row becomes a source. */
#ifndef SKW_SKY_TABLES_TABLE_H
#define SKW_SKY_TABLES_TABLE_H

#include "io/lines.h"
#include "runtime/error.h"
#include "sky/sources.h"
#include "sky/tables/celestial.h"

typedef enum skw_role {
  SKW_ROLE_NONE,
  SKW_ROLE_NAME,
  SKW_ROLE_PATCH,
  SKW_ROLE_TYPE,
  SKW_ROLE_FRAME,
  SKW_ROLE_EQUINOX,
  SKW_ROLE_EPOCH,
  SKW_ROLE_RA,
  SKW_ROLE_RA_MINUTES,
  SKW_ROLE_RA_SECONDS,
  SKW_ROLE_DEC,
  SKW_ROLE_DEC_MINUTES,
  SKW_ROLE_DEC_SECONDS,
  SKW_ROLE_DEC_SIGN,
  SKW_ROLE_I,
  SKW_ROLE_Q,
  SKW_ROLE_U,
  SKW_ROLE_V,
  SKW_ROLE_TERMS,
  SKW_ROLE_LOGARITHMIC,
  SKW_ROLE_FREQUENCY,
  SKW_ROLE_MAJOR,
  SKW_ROLE_MINOR,
  SKW_ROLE_ANGLE,
  SKW_ROLE_PSF_MAJOR,
  SKW_ROLE_PSF_MINOR,
  SKW_ROLE_PSF_ANGLE,
  SKW_ROLE_MAJOR_LIMIT,
  SKW_ROLE_MINOR_LIMIT,
  SKW_ROLE_ABSOLUTE,
  SKW_ROLE_ROTATION,
  SKW_ROLE_FRACTION,
  SKW_ROLE_POLARIZATION_ANGLE,
  SKW_ROLE_WAVELENGTH,
  SKW_ROLES
} skw_role;

/* What a title says besides its role. */
enum {
  SKW_TITLE_J2000 = 1,
  SKW_TITLE_B1950 = 2,
  SKW_TITLE_GALACTIC = 4,
  SKW_TITLE_HOURS = 8, /* or degrees: either may be followed by columns of minutes and seconds */
  SKW_TITLE_DEGREES = 16,
  SKW_TITLE_PUBLISHED = 32,  /* as in VizieR, so that angles are from north at the source */
  SKW_TITLE_NEEDS_UNIT = 64, /* it is in mJy as often as in Jy */
  SKW_TITLE_PEAK = 128,
  SKW_TITLE_AT_1400_MHZ = 256,
  SKW_TITLE_DECONVOLVED = 512,
  SKW_TITLE_AEGEAN = 1024 /* it counts only in that program's tables */
};

typedef struct skw_known_title {
  skw_role role;
  skw_title title;
  unsigned traits;
} skw_known_title;

/* Within a role, the better come first. It ends with a zeroed one. */
extern const skw_known_title skw_known_titles[];
extern const skw_unit skw_frequency_units[];

typedef struct skw_table_column {
  /* From the file. */
  char title[72], unit_text[40];
  const char *otherwise; /* a list's default, or NULL */
  bool is_fixed;         /* the default always holds, and the rows have no cell for it */
  char separator;        /* that follows its cell in a list */
  skw_celestial frame;   /* of a SkyCoord */

  /* From skw_table_match and skw_table_take_units. */
  const skw_known_title *known; /* or NULL */
  skw_role role;                /* none, if a better column has it */
  double unit;                  /* zero if none is stated */
  bool per_beam;
  const struct skw_table_column *mask; /* whose true cells blank this one's */
} skw_table_column;

typedef enum skw_writer { SKW_WRITER_UNKNOWN, SKW_WRITER_PYBDSF, SKW_WRITER_AEGEAN } skw_writer;

typedef struct skw_table {
  bool is_list;   /* of WSClean or DP3 */
  bool has_nulls; /* a program wrote it, so a missing value is no slip */
  bool is_reported;
  skw_writer writer;
  const skw_table_column *first[SKW_ROLES]; /* or NULL */
  size_t count;
  skw_table_column columns[SKW_MAX_FIELDS];
} skw_table;

/* What is odd about some rows. Each kind gives one warning. */
typedef enum skw_doubt {
  SKW_DOUBT_NULL,
  SKW_DOUBT_NAMELESS,
  SKW_DOUBT_TOTAL,
  SKW_DOUBT_COMMENT,
  SKW_DOUBT_DISAGREEMENT,
  SKW_DOUBT_PEAK,
  SKW_DOUBT_SIZED_POINT,
  SKW_DOUBT_FITTED,
  SKW_DOUBT_TINY,
  SKW_DOUBT_UNPOLARIZED,
  SKW_DOUBT_LONG_NAME,
  SKW_DOUBTS
} skw_doubt;

typedef struct skw_reading {
  skw_context *context; /* NULL for no log */
  const char *path;
  skw_sky *sky;
  bool positions_do; /* a source needs no flux */
  const char *place; /* "line" or "row" */
  size_t number;     /* of the one being read */

  /* What the file's header says of all its rows. */
  skw_celestial frame;
  double frequency;
  bool says_pybdsf;

  struct {
    size_t count, first;
  } doubts[SKW_DOUBTS];
  skw_table table;
  skw_line_items fields, terms; /* scratch */
} skw_reading;

/* reading.c */
void skw_reading_log(const skw_reading *in, skw_log_level level, const char *format, ...)
    SKW_PRINTF(3, 4);
void skw_reading_doubt(skw_reading *in, skw_doubt doubt);
/* Takes a header's frequency, RADESYS or EQUINOX, and passes over any other key. */
skw_status skw_reading_keyword(skw_reading *in, const char *key, const char *value);

/* titles.c */
/* A table must have room for it. Long titles are cut. */
skw_table_column *skw_table_add(skw_table *table, const char *title, size_t length);
skw_table_column *skw_table_find(skw_table *table, const char *title);
const skw_known_title *skw_title_find(const char *title, skw_writer writer, double *unit);
/* Gives the columns their roles. True if there are both coordinates. */
bool skw_table_match(skw_table *table);
/* After the match. Fails if a column that is used has a unit that does not suit it. */
skw_status skw_table_take_units(skw_table *table);
/* After the match. Fails unless there are a position and any flux that is needed. */
skw_status skw_table_require(const skw_reading *in, const skw_table *table);

static inline bool skw_column_is(const skw_table_column *column, unsigned traits) {
  return column && column->known && (column->known->traits & traits);
}

/* unused.c. Logs the columns that have no role, and warns of those that seem to need one. */
void skw_table_report(const skw_reading *in);

/* row.c. Reads a cell for each column; those without a role may be NULL. `source` starts zeroed,
 * and is left without a name if the row is not one. */
skw_status skw_table_read_row(skw_reading *in, const char *const *cells, skw_source *source);
/* Adds it to the sky, if it has a name. */
skw_status skw_table_keep(skw_reading *in, const skw_source *source);

/* The formats. */
skw_status skw_table_read_text(skw_reading *in, skw_lines *lines);
bool skw_table_is_ecsv(const char *text);
skw_status skw_table_read_ecsv(skw_reading *in, skw_lines *lines);
skw_status skw_table_read_fits(skw_reading *in);

#endif

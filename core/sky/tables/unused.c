/* The columns that have no role. Most are harmless, but a title may be misspelt, or new to us. */
#include <ctype.h>
#include <string.h>

#include "io/text.h"
#include "sky/tables/table.h"

enum { LONGEST = sizeof((skw_table_column){0}).title };

/* A title in lower case: its letters and digits alone, and its words with spaces between. */
typedef struct spelling {
  char key[LONGEST], words[2 * LONGEST];
} spelling;

/* A title with one of these words, or with a fragment anywhere, seems to be for the role. That
 * matters if no column has it, and one has the role that it `needs`. */
static const struct {
  skw_role role, needs;
  const char *words, *fragments;
} hints[] = {
    {SKW_ROLE_MAJOR, SKW_ROLE_I, "a b rad las theta width diam bmin shape",
     "maj minor axis size fwhm extent radius diameter angular"},
    {SKW_ROLE_MINOR, SKW_ROLE_MAJOR, "b min bmin ratio", "minor minax ellip"},
    {SKW_ROLE_ANGLE, SKW_ROLE_MAJOR, "pa bpa theta phi ang", "angle orient posang"},
    {SKW_ROLE_PSF_MAJOR, SKW_ROLE_MAJOR, "psf bmaj", "beammaj"},
    {SKW_ROLE_FRAME, SKW_ROLE_I, "", "reft coordsys coordframe equin"},
    {SKW_ROLE_TERMS, SKW_ROLE_I, "alpha si spi spix index slope", "spectr specind specid spind"},
    {SKW_ROLE_FREQUENCY, SKW_ROLE_TERMS, "nu hz mhz ghz lambda", "freq wavelength"},
    {SKW_ROLE_LOGARITHMIC, SKW_ROLE_TERMS, "log", "logarithm"},
    {SKW_ROLE_ABSOLUTE, SKW_ROLE_MAJOR, "", "absolute"},
    {SKW_ROLE_Q, SKW_ROLE_I, "q pol evpa", "stokesq polari polflux polint polang polfrac fracpol"},
    {SKW_ROLE_U, SKW_ROLE_I, "u", "stokesu"},
    {SKW_ROLE_V, SKW_ROLE_I, "v", "stokesv circpol"},
    {SKW_ROLE_ROTATION, SKW_ROLE_I, "rm", "rotation faraday"},
    {SKW_ROLE_NONE, SKW_ROLE_I, "beta pm pmra pmde pmdec unit units", "curv propermotion"}};

static spelling spell(const char *title) {
  spelling found = {0};
  char *key = found.key, *words = found.words;
  for (const unsigned char *at = (const unsigned char *)title; *at; at++) {
    if (isalnum(*at))
      *key++ = (char)tolower(*at);
    *words++ = (char)(isalpha(*at) ? tolower(*at) : ' ');
    if (islower(*at) && isupper(at[1]))
      *words++ = ' ';
  }
  return found;
}

/* Calls `test` for each of the words, until one passes. */
static bool any_word(const char *words, bool (*test)(const char *word, const char *other),
                     const char *other) {
  while (*(words += strspn(words, " "))) {
    char word[LONGEST] = "";
    const size_t length = strcspn(words, " ");
    memcpy(word, words, length);
    if (test(word, other))
      return true;
    words += length;
  }
  return false;
}

static bool is_among(const char *word, const char *words) {
  return skw_is_one_of(word, words);
}

static bool is_within(const char *fragment, const char *key) {
  return strstr(key, fragment) != NULL;
}

/* By so many letters that are added, left out, changed or exchanged. */
static bool is_near(const char *a, const char *b, int slips) {
  for (; *a && *a == *b; a++)
    b++;
  if (!*a || !*b)
    return strlen(a) + strlen(b) <= (size_t)slips;
  return slips > 0 && (is_near(a + 1, b, slips - 1) || is_near(a, b + 1, slips - 1) ||
                       is_near(a + 1, b + 1, slips - 1) ||
                       (a[1] == *b && b[1] == *a && is_near(a + 2, b + 2, slips - 1)));
}

static bool is_misspelt_as(const char *name, const char *key) {
  return strlen(name) >= 5 && is_near(name, key, strlen(name) >= 9 ? 2 : 1);
}

/* Errors, flags and notes of another column, also by VizieR's prefixes. */
static bool is_remark(const char *title, const spelling *spelt) {
  const size_t length = strlen(spelt->key);
  return any_word(spelt->words, is_among,
                  "e err error errors unc uncertainty elow ehigh rms std snr mask flag flags") ||
         (length > 3 && strcmp(spelt->key + length - 3, "err") == 0) ||
         (title[1] == '_' && strchr("flnr", *title));
}

static bool is_wanting(const skw_reading *in, skw_role role) {
  const skw_table_column *const *first = in->table.first;
  return !first[role] && !(role == SKW_ROLE_FREQUENCY && in->frequency > 0) &&
         !(role == SKW_ROLE_PSF_MAJOR &&
           skw_column_is(first[SKW_ROLE_MAJOR], SKW_TITLE_DECONVOLVED)) &&
         !(role == SKW_ROLE_Q && first[SKW_ROLE_FRACTION]);
}

/* Without a position or a flux the table is refused anyway. A title near that of the spectral index
 * counts even beside it, since it may be a second term. */
static bool resembles_a_title(const skw_reading *in, const spelling *spelt) {
  char first_word[LONGEST] = "";
  memcpy(first_word, spelt->words, strcspn(spelt->words, " "));
  for (const skw_known_title *known = skw_known_titles; known->role; known++) {
    const bool wanting = is_wanting(in, known->role);
    const char *names = known->title.names;
    if (known->role >= SKW_ROLE_Q && (wanting || known->role == SKW_ROLE_TERMS) &&
        (any_word(names, is_misspelt_as, spelt->key) ||
         (wanting && any_word(names, is_misspelt_as, first_word))))
      return true;
  }
  return false;
}

static bool seems_to_matter(const skw_reading *in, const skw_table_column *column) {
  const skw_table *table = &in->table;
  const spelling spelt = spell(column->title);
  if (table->is_list)
    return !skw_is_one_of(spelt.key, "dummy category ishapelet qshapelet ushapelet vshapelet");
  /* pandas may begin a table with a column named index. */
  if (is_remark(column->title, &spelt) ||
      (column == table->columns && skw_is_one_of(spelt.key, "index")))
    return false;
  if (column > table->columns && skw_column_is(column, SKW_TITLE_GALACTIC) &&
      skw_column_is(column - 1, SKW_TITLE_GALACTIC))
    return false;
  if (strstr(spelt.key, "deconv") &&
      !skw_column_is(table->first[SKW_ROLE_MAJOR], SKW_TITLE_DECONVOLVED))
    return true;
  for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
    if (is_wanting(in, hints[i].role) && table->first[hints[i].needs] &&
        (any_word(spelt.words, is_among, hints[i].words) ||
         any_word(hints[i].fragments, is_within, spelt.key)))
      return true;
  return !column->known && resembles_a_title(in, &spelt);
}

static bool is_a_mask(const skw_table *table, const skw_table_column *column) {
  for (size_t i = 0; i < table->count; i++)
    if (table->columns[i].mask == column)
      return true;
  return false;
}

void skw_table_report(const skw_reading *in) {
  const skw_table *table = &in->table;
  skw_text harmless = {0}, suspect = {0};
  for (const skw_table_column *column = table->columns; column < table->columns + table->count;
       column++)
    if (!column->role && *column->title && !is_a_mask(table, column)) {
      skw_text *list = seems_to_matter(in, column) ? &suspect : &harmless;
      skw_text_print(list, "%s%s", list->length ? ", " : "", column->title);
    }
  if (table->writer)
    skw_reading_log(in, SKW_LOG_INFO, "its titles are those of %s",
                    table->writer == SKW_WRITER_PYBDSF ? "PyBDSF" : "Aegean");
  if (suspect.chars)
    skw_reading_log(in, SKW_LOG_WARNING,
                    "these columns may describe the sources, but are not used, since their titles "
                    "or units are not known: %s",
                    suspect.chars);
  if (harmless.chars)
    skw_reading_log(in, SKW_LOG_INFO, "these columns are passed over: %s", harmless.chars);
  skw_text_release(&harmless);
  skw_text_release(&suspect);
}

/* A row's fluxes, and how they change with frequency. */
#include <stdio.h>
#include <string.h>

#include "sky/tables/row.h"

/* No power law is so steep: catalogues put -99 or 999 for an index that is not known. */
static const double absurd_index = 50;

static skw_status read_terms(skw_reading *in, const char *text, skw_source *source) {
  char inner[1024];
  const size_t length = strlen(text), bracket = text[0] == '[';
  if (length >= sizeof inner || (bracket && text[length - 1] != ']'))
    return skw_fail(SKW_ERROR_INPUT, "the spectral index '%s' lacks its closing bracket", text);
  (void)snprintf(inner, sizeof inner, "%.*s", (int)(length - 2 * bracket), text + bracket);
  SKW_TRY(skw_split(inner, (char)(bracket ? skw_guess_separator(inner) : ';'), &in->terms));
  if (in->terms.count > SKW_MAX_SPECTRAL_TERMS)
    return skw_fail(SKW_ERROR_INPUT, "a source may have %d spectral terms at most",
                    SKW_MAX_SPECTRAL_TERMS);
  source->term_count = (int)in->terms.count;
  for (size_t i = 0; i < in->terms.count; i++)
    if ((in->table.is_list || !skw_is_null(in->terms.items[i])) &&
        !skw_read_number(in->terms.items[i], &source->terms[i]))
      return skw_fail(SKW_ERROR_INPUT, "the spectral index '%s' is not a list of numbers", text);
  return SKW_OK;
}

static bool is_flat(const skw_source *source) {
  for (int i = 0; i < source->term_count; i++)
    if (source->terms[i] != 0)
      return false;
  return true;
}

static skw_status read_slope(const skw_row *row, skw_source *source) {
  const char *terms = row->texts[SKW_ROLE_TERMS], *kind = row->texts[SKW_ROLE_LOGARITHMIC];
  if (terms)
    SKW_TRY(read_terms(row->in, terms, source));
  /* WSClean takes "[false]" for true, and the DSA-110 pipeline relies on that. */
  bool logarithmic = true;
  if (kind && !skw_is_one_of(kind, "[true] [false] []"))
    SKW_TRY(skw_row_truth(row, SKW_ROLE_LOGARITHMIC, &logarithmic));
  source->logarithmic = logarithmic;
  if (!row->in->table.is_list && logarithmic && fabs(source->terms[0]) > absurd_index)
    return skw_fail(SKW_ERROR_INPUT, "the spectral index is '%s'; if it is unknown, leave it empty",
                    terms);
  return SKW_OK;
}

static skw_status read_frequency(const skw_row *row, skw_source *source) {
  double *reference = &source->reference_frequency;
  SKW_TRY(skw_row_number(row, SKW_ROLE_FREQUENCY, 1, reference));
  if (*reference < 0 || (*reference > 0 && *reference < 1e5))
    return skw_fail(SKW_ERROR_INPUT, "the reference frequency is %g Hz; is its unit missing?",
                    *reference);
  if (*reference == 0 && row->in->table.is_list)
    return is_flat(source)
               ? SKW_OK
               : skw_fail(SKW_ERROR_INPUT, "a spectral index needs a ReferenceFrequency");
  if (*reference == 0)
    *reference =
        skw_column_is(row->columns[SKW_ROLE_I], SKW_TITLE_AT_1400_MHZ) ? 1.4e9 : row->in->frequency;
  return SKW_OK;
}

/* The angle is the one at zero wavelength. */
static skw_status polarize_by_fraction(const skw_row *row, double fraction, double wavelength,
                                       skw_source *source) {
  if (source->stokes[1] != 0 || source->stokes[2] != 0)
    return skw_fail(SKW_ERROR_INPUT, "give either Q and U, or PolarizedFraction, but not both");
  if (!row->texts[SKW_ROLE_POLARIZATION_ANGLE])
    return skw_fail(SKW_ERROR_INPUT, "PolarizedFraction needs a PolarizationAngle");
  if (wavelength != 0)
    return skw_fail(SKW_ERROR_INPUT, "PolarizationAngle is for a ReferenceWavelength of 0");
  if (fabs(fraction) > 1)
    return skw_fail(SKW_ERROR_INPUT, "PolarizedFraction is %g, which is above 1", fraction);
  /* It is in radians in a list, but a catalogue's other angles are in degrees. */
  double angle = 0;
  SKW_TRY(skw_row_number(row, SKW_ROLE_POLARIZATION_ANGLE, row->in->table.is_list, &angle));
  source->stokes[1] = fraction * source->stokes[0] * cos(2 * angle);
  source->stokes[2] = fraction * source->stokes[0] * sin(2 * angle);
  return SKW_OK;
}

/* From Q and U as they are at a wavelength, or else at the reference frequency. */
static skw_status derotate(const skw_row *row, double wavelength, skw_source *source) {
  const double reference = source->reference_frequency;
  if (wavelength == 0 && row->texts[SKW_ROLE_WAVELENGTH])
    return is_flat(source) ? SKW_OK
                           : skw_fail(SKW_ERROR_INPUT, "Q and U with a spectral index cannot be "
                                                       "for a ReferenceWavelength of 0");
  if (reference == 0 && (wavelength == 0 || !is_flat(source)))
    return skw_fail(SKW_ERROR_INPUT, "Q and U with a RotationMeasure need a ReferenceFrequency");
  skw_source probe = *source;
  probe.stokes[1] = 1;
  probe.stokes[2] = 0;
  double change[4];
  skw_source_flux(&probe, wavelength > 0 ? SKW_SPEED_OF_LIGHT / wavelength : reference, change);
  const double q = source->stokes[1], u = source->stokes[2];
  const double norm = change[1] * change[1] + change[2] * change[2];
  source->stokes[1] = (q * change[1] + u * change[2]) / norm;
  source->stokes[2] = (u * change[1] - q * change[2]) / norm;
  return SKW_OK;
}

static skw_status read_rotation(const skw_row *row, skw_source *source) {
  double fraction = 0, wavelength = 0;
  SKW_TRY(skw_row_number(row, SKW_ROLE_ROTATION, 1, &source->rotation_measure));
  SKW_TRY(skw_row_number(row, SKW_ROLE_FRACTION, 1, &fraction));
  SKW_TRY(skw_row_number(row, SKW_ROLE_WAVELENGTH, 1, &wavelength));
  if (wavelength < 0)
    return skw_fail(SKW_ERROR_INPUT, "the reference wavelength is negative");
  if (fraction != 0)
    return polarize_by_fraction(row, fraction, wavelength, source);
  const bool rotates = source->rotation_measure != 0;
  if (source->stokes[1] != 0 || source->stokes[2] != 0)
    return rotates || wavelength > 0 ? derotate(row, wavelength, source) : SKW_OK;
  if (!row->texts[SKW_ROLE_FRACTION] && !row->texts[SKW_ROLE_Q] &&
      (rotates || row->texts[SKW_ROLE_POLARIZATION_ANGLE]))
    skw_reading_doubt(row->in, SKW_DOUBT_UNPOLARIZED);
  return SKW_OK;
}

skw_status skw_row_spectrum(const skw_row *row, skw_source *source) {
  for (skw_role role = SKW_ROLE_I; role <= SKW_ROLE_V; role++)
    SKW_TRY(skw_row_number(row, role, !skw_column_is(row->columns[role], SKW_TITLE_NEEDS_UNIT),
                           &source->stokes[role - SKW_ROLE_I]));
  SKW_TRY(read_slope(row, source));
  SKW_TRY(read_frequency(row, source));
  return read_rotation(row, source);
}

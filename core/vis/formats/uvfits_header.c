/* The primary header of a UVFITS file. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "math/units.h"
#include "runtime/error.h"
#include "vis/formats/uvfits_layout.h"

enum { MAX_AXES = 16 };

void skw_uvfits_text(fitsfile *file, const char *key, char text[SKW_NAME_SIZE]) {
  char value[FLEN_CARD] = "";
  int code = 0;
  fits_read_key(file, TSTRING, key, value, NULL, &code);
  (void)snprintf(text, SKW_NAME_SIZE, "%.71s", code == 0 ? value + strspn(value, " ") : "");
}

/* A scale or a position that is there but cannot be read must not pass for its default. */
static skw_status vital_number(fitsfile *file, const char *key, double otherwise, double *value) {
  char text[SKW_NAME_SIZE];
  skw_uvfits_text(file, key, text);
  *value = text[0] ? skw_fits_number(file, key, NAN) : otherwise;
  if (isnan(*value))
    return skw_fail(SKW_ERROR_INPUT, "the header's %s is %s", key,
                    text[0] ? "not a number" : "missing");
  return SKW_OK;
}

/* As in 'UU', 'UU--', 'UU---SIN' and 'FREQ-LSR'. */
static int is_named(const char *text, const char *name) {
  const size_t length = strlen(name);
  return strncasecmp(text, name, length) == 0 && !isalnum((unsigned char)text[length]);
}

static uvfits_role role_of(const char *text) {
  static const char *const names[] = {"UU",       "VV",       "WW",     "DATE",    "BASELINE",
                                      "ANTENNA1", "ANTENNA2", "SOURCE", "FREQSEL", "INTTIM"};
  uvfits_role role = UVFITS_U;
  while (role < UVFITS_OTHER && !is_named(text + (text[0] == '_'), names[role]))
    role++;
  return role;
}

static skw_status read_parameters(skw_set *set) {
  set->offsets[UVFITS_DATE] = -SKW_JD_OF_MJD_ZERO;
  for (size_t i = 0; i < set->parameter_count; i++) {
    char key[SKW_FITS_KEY], name[SKW_NAME_SIZE];
    uvfits_parameter *parameter = &set->parameters[i];
    double offset = 0;
    skw_uvfits_text(set->file, skw_fits_key(key, "PTYPE", i + 1), name);
    parameter->role = role_of(name);
    if (is_named(name, "WEIGHT") || is_named(name, "SCALE"))
      UVFITS_CAUTION(set->info.caution, "the %s parameter of its groups is not applied", name);
    if (parameter->role == UVFITS_OTHER)
      continue;
    if (parameter->role <= UVFITS_W && strcasestr(name, "NCP"))
      return skw_fail(SKW_ERROR_INPUT, "its coordinates are in the NCP projection, not SIN");
    SKW_TRY(vital_number(set->file, skw_fits_key(key, "PSCAL", i + 1), 1, &parameter->scale));
    SKW_TRY(vital_number(set->file, skw_fits_key(key, "PZERO", i + 1), 0, &offset));
    set->offsets[parameter->role] += offset;
    set->has[parameter->role] = 1;
    set->in_wavelengths |= parameter->role <= UVFITS_W && is_named(name + 2, "-L");
  }
  static const char *const needed[] = {"UU", "VV", "WW", "DATE"};
  for (uvfits_role role = UVFITS_U; role <= UVFITS_DATE; role++)
    if (!set->has[role])
      return skw_fail(SKW_ERROR_INPUT, "its groups have no %s parameter", needed[role]);
  if (!set->has[UVFITS_BASELINE] && !(set->has[UVFITS_FIRST] && set->has[UVFITS_SECOND]))
    return skw_fail(SKW_ERROR_INPUT, "its groups have no BASELINE parameter");
  return SKW_OK;
}

static skw_status read_scale(fitsfile *file, size_t number, uvfits_axis *axis) {
  char key[SKW_FITS_KEY];
  SKW_TRY(vital_number(file, skw_fits_key(key, "CRVAL", number), NAN, &axis->value));
  SKW_TRY(vital_number(file, skw_fits_key(key, "CRPIX", number), 1, &axis->pixel));
  SKW_TRY(vital_number(file, skw_fits_key(key, "CDELT", number), axis->length > 1 ? NAN : 0,
                       &axis->step));
  axis->pixel -= 1;
  return SKW_OK;
}

static skw_status read_direction(skw_set *set, size_t number, const char *name) {
  char key[SKW_FITS_KEY], unit[SKW_NAME_SIZE];
  const bool across = is_named(name, "RA") || is_named(name, "GLON");
  if (is_named(name, "GLON") || is_named(name, "ELON"))
    (void)snprintf(set->frame, sizeof set->frame, "%s", across ? "GALACTIC" : "ECLIPTIC");
  if (!across && !is_named(name, "DEC") && !is_named(name, "GLAT"))
    return SKW_OK;
  skw_uvfits_text(set->file, skw_fits_key(key, "CUNIT", number), unit);
  if (unit[0] && strncasecmp(unit, "deg", 3) != 0)
    return skw_fail(SKW_ERROR_INPUT, "its %s axis is in '%s', not in degrees", name, unit);
  const double turn = skw_fits_number(set->file, skw_fits_key(key, "CROTA", number), 0);
  if (!across && turn != 0)
    UVFITS_CAUTION(set->info.caution,
                   "its u and v were turned by %.6g degrees (%s), and its images are turned too, "
                   "which their headers do not say",
                   turn, key);
  return vital_number(set->file, skw_fits_key(key, "CRVAL", number), NAN,
                      across ? &set->centre.ra : &set->centre.dec);
}

static skw_status read_axis(skw_set *set, size_t number, uvfits_axis axis) {
  char key[SKW_FITS_KEY], name[SKW_NAME_SIZE];
  skw_uvfits_text(set->file, skw_fits_key(key, "CTYPE", number), name);
  if (is_named(name, "STOKES") || is_named(name, "FREQ")) {
    uvfits_axis *known = is_named(name, "FREQ") ? &set->channels : &set->correlations;
    *known = axis;
    set->channel_axis = known == &set->channels ? (int)number : set->channel_axis;
    return read_scale(set->file, number, known);
  }
  if (is_named(name, "COMPLEX"))
    set->parts = axis;
  else if (is_named(name, "IF") || is_named(name, "BAND") || (!name[0] && axis.length > 1))
    set->ifs = axis;
  else if (axis.length > 1)
    return skw_fail(SKW_ERROR_INPUT, "its axis '%s' has %zu points, not one", name, axis.length);
  else
    return read_direction(set, number, name);
  return SKW_OK;
}

static skw_status read_axes(skw_set *set, size_t count, const LONGLONG *lengths) {
  set->ifs.length = 1;
  set->centre.ra = set->centre.dec = NAN;
  size_t stride = 1;
  for (size_t i = 1; i < count; i++) {
    SKW_TRY(read_axis(set, i + 1, (uvfits_axis){.length = (size_t)lengths[i], .stride = stride}));
    stride *= (size_t)lengths[i];
  }
  set->group_numbers = set->parameter_count + stride;
  if (set->parts.length < 2 || set->parts.length > 3)
    return skw_fail(SKW_ERROR_INPUT, "it has no COMPLEX axis of two or three numbers");
  if (set->correlations.length < 1 || set->correlations.length > SKW_MAX_CORRELATIONS)
    return skw_fail(SKW_ERROR_INPUT, "it has no STOKES axis of one to four correlations");
  if (set->channels.length == 0)
    return skw_fail(SKW_ERROR_INPUT, "it has no FREQ axis");
  return SKW_OK;
}

static skw_status check_size(skw_set *set, size_t count, const LONGLONG *lengths) {
  const double groups = skw_fits_number(set->file, "GCOUNT", 0);
  const double parameters = skw_fits_number(set->file, "PCOUNT", 0);
  double numbers = 1;
  for (size_t i = 1; i < count; i++)
    numbers *= (double)lengths[i];
  if (groups < 1 || numbers < 1)
    return skw_fail(SKW_ERROR_INPUT, "it has no rows");
  if (parameters < 0 || parameters > UVFITS_MAX_PARAMETERS)
    return skw_fail(SKW_ERROR_INPUT, "its groups have %.0f parameters; the limit is %d", parameters,
                    UVFITS_MAX_PARAMETERS);
  const double needed = groups * (parameters + numbers) * abs(set->bitpix) / 8;
  const LONGLONG held = set->file->Fptr->filesize - set->file->Fptr->datastart;
  if (needed > (double)held)
    return skw_fail(SKW_ERROR_INPUT,
                    "the file is cut short: its header claims %.0f bytes of data, and it has %lld",
                    needed, held);
  set->groups = (uint64_t)groups;
  set->parameter_count = (size_t)parameters;
  return SKW_OK;
}

static void read_centre(skw_set *set) {
  skw_field *centre = &set->centre;
  const double ra = skw_fits_number(set->file, "OBSRA", 0);
  const double dec = skw_fits_number(set->file, "OBSDEC", 0);
  const bool has_pointing = set->has_pointing = ra != 0 || dec != 0;
  centre->ra = skw_wrap_ra(SKW_DEGREE * (isnan(centre->ra) && has_pointing ? ra : centre->ra));
  centre->dec = SKW_DEGREE * (isnan(centre->dec) && has_pointing ? dec : centre->dec);
  centre->pointing_ra = has_pointing ? skw_wrap_ra(SKW_DEGREE * ra) : centre->ra;
  centre->pointing_dec = has_pointing ? SKW_DEGREE * dec : centre->dec;
  skw_uvfits_text(set->file, "OBJECT", centre->name);
}

skw_status skw_uvfits_read_header(skw_set *set) {
  LONGLONG lengths[MAX_AXES] = {0};
  int count = 0, code = 0;
  fits_get_img_paramll(set->file, MAX_AXES, &set->bitpix, &count, lengths, &code);
  SKW_TRY(skw_fits_status(code, SKW_ERROR_INPUT, "the header"));
  if (count < 2 || count > MAX_AXES || lengths[0] != 0)
    return skw_fail(SKW_ERROR_INPUT, "this FITS file is not UVFITS: it has no random groups%s",
                    count >= 2 ? " (is it an image?)" : " (convert FITS-IDI first)");
  if (set->bitpix != 16 && abs(set->bitpix) != 32 && set->bitpix != -64)
    return skw_fail(SKW_ERROR_INPUT, "UVFITS with BITPIX = %d is not supported", set->bitpix);
  SKW_TRY(check_size(set, (size_t)count, lengths));
  SKW_TRY(read_axes(set, (size_t)count, lengths));
  SKW_TRY(read_parameters(set));
  SKW_TRY(vital_number(set->file, "BSCALE", 1, &set->scale));
  SKW_TRY(vital_number(set->file, "BZERO", 0, &set->zero));
  set->blank = set->bitpix > 0 ? skw_fits_number(set->file, "BLANK", NAN) : NAN;
  read_centre(set);
  skw_uvfits_text(set->file, "TELESCOP", set->info.telescope);
  if (!set->info.telescope[0])
    skw_uvfits_text(set->file, "INSTRUME", set->info.telescope);
  skw_uvfits_text(set->file, "OBSERVER", set->info.observer);
  return skw_uvfits_read_meaning(set);
}

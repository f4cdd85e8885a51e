/* The keys of a UVFITS file's primary header that say what its numbers mean. */
#include <stdlib.h>
#include <strings.h>

#include "io/fits_spectrum.h"
#include "runtime/error.h"
#include "vis/formats/uvfits_layout.h"

static bool is(const char *text, const char *name) {
  return strcasecmp(text, name) == 0;
}

/* Returns the first of some keys that has a value, or else the last. The list ends with NULL. */
static const char *first_text(fitsfile *file, const char *const *keys, char text[SKW_NAME_SIZE]) {
  for (text[0] = 0; *keys && !text[0]; keys++)
    skw_uvfits_text(file, *keys, text);
  return keys[-1];
}

void skw_uvfits_place(const skw_set *set, double equinox, skw_field *field,
                      skw_field_notes *notes) {
  const char *frame = set->frame;
  if (!frame[0])
    frame = equinox < 0 ? "APP" : equinox > 0 && equinox < 1984 ? "FK4" : "FK5";
  if (is(frame, "FK5") && equinox >= 0) {
    notes->equinox = fabs(equinox - 2000) > 1e-3 ? equinox : 0;
  } else if (is(frame, "FK4") && (equinox == 0 || fabs(equinox - 1950) < 1e-3)) {
    /* The VLA's B1950 positions were for 1979.9, as CASA's importuvfits takes them. */
    notes->centre_frame =
        is(set->info.telescope, "VLA") ? SKW_DIRECTION_B1950_VLA : SKW_DIRECTION_B1950;
  } else if (is(frame, "GALACTIC")) {
    notes->centre_frame = SKW_DIRECTION_GALACTIC;
  } else if (!is(frame, "ICRS")) {
    (void)snprintf(field->problem, sizeof field->problem,
                   "its direction is in the frame %.20s (%.6g), not ICRS, FK5, FK4 (1950) or "
                   "Galactic",
                   frame, equinox);
  } else if (equinox != 0 && fabs(equinox - 2000) > 1e-3) {
    UVFITS_CAUTION(notes->caution, "its frame is ICRS, so its equinox, %.6g, is not applied",
                   equinox);
  }
  notes->pointing_frame = notes->uvw_frame = notes->centre_frame;
}

static void read_frame(skw_set *set) {
  char equinox[SKW_NAME_SIZE];
  const char *key = first_text(set->file, (const char *[]){"EQUINOX", "EPOCH", NULL}, equinox);
  set->equinox = skw_fits_number(set->file, key, NAN);
  if (isnan(set->equinox))
    set->equinox = strtod(equinox + strspn(equinox, "JBjb"), NULL);
  if (!set->frame[0])
    first_text(set->file, (const char *[]){"PHSFRAME", "RADESYS", "RADESYSA", "RADECSYS", NULL},
               set->frame);
  if (!set->frame[0] && strpbrk(equinox, "Jj") && set->equinox < 1984)
    (void)snprintf(set->frame, sizeof set->frame, "FK5");
  if (!isfinite(set->equinox) || (set->equinox == 0 && equinox[0] && !strchr("0.+-", equinox[0]))) {
    UVFITS_CAUTION(set->info.caution, "its equinox, '%s', is not understood", equinox);
    set->equinox = 0;
  }
}

/* As CASA reads them: the first seven are VELREF's numbers, and the endings of CTYPE. */
static const struct {
  const char *tag;
  skw_spectral_frame frame;
} tags[] = {{"LSR", SKW_SPECTRAL_LSRK},
            {"HEL", SKW_SPECTRAL_BARYCENTRIC},
            {"OBS", SKW_SPECTRAL_TOPOCENTRIC},
            {"LSD", SKW_SPECTRAL_LSRD},
            {"GEO", SKW_SPECTRAL_GEOCENTRIC},
            {"SOU", SKW_SPECTRAL_SOURCE},
            {"GAL", SKW_SPECTRAL_GALACTOCENTRIC},
            {"TOPO", SKW_SPECTRAL_TOPOCENTRIC},
            {"BARY", SKW_SPECTRAL_BARYCENTRIC},
            {"LGROUP", SKW_SPECTRAL_LOCAL_GROUP},
            {"CMB", SKW_SPECTRAL_CMB},
            {"REST", SKW_SPECTRAL_SOURCE}};
enum { VELREF_CODES = 7 };

static skw_spectral_frame frame_of_tag(skw_set *set, const char *key, const char *tag) {
  for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
    if (is(tag, tags[i].tag))
      return tags[i].frame;
  UVFITS_CAUTION(set->info.caution, "the spectral frame in its %s, '%s', is not understood", key,
                 tag);
  return SKW_SPECTRAL_UNKNOWN;
}

/* With ALTRVAL, VELREF is of the velocities that AIPS shows beside the observed frequencies. */
static skw_spectral_frame frame_of_velref(skw_set *set) {
  const double code = fmod(skw_fits_number(set->file, "VELREF", 0), 256);
  if (code < 1)
    return SKW_SPECTRAL_UNKNOWN;
  if (code > VELREF_CODES) {
    UVFITS_CAUTION(set->info.caution, "the spectral frame in its VELREF is not understood");
    return SKW_SPECTRAL_UNKNOWN;
  }
  const skw_spectral_frame frame = tags[(int)code - 1].frame;
  if (frame == SKW_SPECTRAL_TOPOCENTRIC || !(set->rest_frequency > 0) ||
      isnan(skw_fits_number(set->file, "ALTRVAL", NAN)))
    return frame;
  UVFITS_CAUTION(set->info.caution,
                 "its %s velocities (VELREF, ALTRVAL) are not used: images have the observed "
                 "frequencies",
                 skw_fits_spectral_frame_name(frame));
  return SKW_SPECTRAL_TOPOCENTRIC;
}

static skw_status read_spectrum(skw_set *set) {
  const skw_fits_spectrum spectrum = skw_fits_read_spectrum(set->file, set->channel_axis);
  if (isnan(spectrum.axis.value))
    return skw_fail(SKW_ERROR_INPUT, "the unit of its FREQ axis, '%s', is not a frequency",
                    spectrum.axis.unit);
  if (set->channels.value != 0) {
    set->channels.step *= spectrum.axis.value / set->channels.value;
    set->channels.value = spectrum.axis.value;
  }
  set->rest_frequency = spectrum.rest_frequency;
  char system[SKW_NAME_SIZE];
  skw_uvfits_text(set->file, "SPECSYS", system);
  const char *ending = spectrum.axis.type + strnlen(spectrum.axis.type, strlen("FREQ"));
  ending += strspn(ending, "- ");
  set->spectral_frame = spectrum.frame != SKW_SPECTRAL_UNKNOWN ? spectrum.frame
                        : system[0] ? frame_of_tag(set, "SPECSYS", system)
                        : ending[0] ? frame_of_tag(set, "CTYPE", ending)
                                    : frame_of_velref(set);
  return SKW_OK;
}

static void read_polarization(skw_set *set) {
  char text[SKW_NAME_SIZE];
  skw_uvfits_text(set->file, "POLCONV", text);
  set->info.summed_hands = is(text, "sum");
  if (text[0] && !is(text, "sum") && !is(text, "avg"))
    UVFITS_CAUTION(set->info.caution, "its POLCONV, '%s', is taken to be 'avg'", text);
  skw_uvfits_text(set->file, "XORIENT", text);
  const bool east = is(text, "east") || is(text, "e") || is(text, "ew");
  set->has_orientation = east || is(text, "north") || is(text, "n") || is(text, "ns");
  if (east)
    skw_set_feeds(&set->info, M_PI_2, 0);
  if (text[0] && !set->has_orientation)
    UVFITS_CAUTION(set->info.feed_caution, "its XORIENT, '%s', is not understood", text);
}

static void read_history(skw_set *set) {
  int count = 0, code = 0;
  set->weight_scale = 1;
  fits_get_hdrspace(set->file, &count, NULL, &code);
  for (int i = 1; i <= count; i++) {
    char card[FLEN_CARD] = "";
    int start = 0;
    if (fits_read_record(set->file, i, card, &code) != 0 || strncmp(card, "HISTORY", 7) != 0)
      continue;
    set->by_pyuvdata |= strstr(card, "pyuvdata") != NULL;
    (void)sscanf(card, "HISTORY AIPS WTSCAL =%n", &start);
    if (start > 0)
      set->weight_scale = (float)strtod(card + start, NULL);
  }
  if (!(set->weight_scale > 0) || isinf(set->weight_scale)) {
    UVFITS_CAUTION(set->info.caution, "its WTSCAL, %g, is not applied", set->weight_scale);
    set->weight_scale = 1;
  }
}

skw_status skw_uvfits_read_meaning(skw_set *set) {
  skw_uvfits_text(set->file, "BUNIT", set->info.unit);
  read_frame(set);
  read_polarization(set);
  read_history(set);
  return read_spectrum(set);
}

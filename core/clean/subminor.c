#include "clean/subminor.h"

enum {
  PATCH_SAMPLES = 64,
  IDLE_SUBMINORS = 32, /* for each scale: so many without a lower peak end the round */
  SHORT_ENOUGH = 512,  /* points: such a list is cleaned with the whole PSF */
};

#define HOGBOM_SUBMINOR_DEPTH 0.3F
/* The inner patch holds all of a PSF above the first of these parts of its peak. It grows beyond
 * PATCH_SAMPLES only for sidelobes above the second. */
#define PATCH_LEVEL 0.05F
#define HIGH_SIDELOBE 0.2F
/* A component is subtracted wherever it gives more than this part of the floor. */
#define NEGLIGIBLE 0.01F

bool skw_round_goes_on(skw_minor_round *round, skw_descent *descent, float peak, size_t loops) {
  if (peak <= round->floor)
    return false;
  descent->idle += loops;
  if (peak < 0.99F * descent->lowest)
    *descent = (skw_descent){peak, 0};
  if (peak > SKW_ROUND_CEILING * descent->lowest)
    round->end = SKW_ROUND_RISING;
  else if (descent->idle > IDLE_SUBMINORS * round->residuals->basis->scales->count)
    round->end = SKW_ROUND_STUCK;
  return round->end == SKW_ROUND_REACHED;
}

float skw_subminor_depth(const skw_minor_round *round) {
  return round->settings->multiscale ? (float)round->settings->scale_gain : HOGBOM_SUBMINOR_DEPTH;
}

int32_t skw_subminor_patch(const skw_minor_round *round, size_t scale) {
  const skw_cross_psf *psf = skw_psfs_pair(round->psfs, scale, scale);
  if (round->lists[scale].view.count <= SHORT_ENOUGH)
    return SKW_CLEAN_EVERYWHERE;
  const int32_t wanted = skw_psf_reach(psf, PATCH_LEVEL * psf->sidelobes[0]);
  const int32_t needed = skw_psf_reach(psf, HIGH_SIDELOBE * psf->sidelobes[0]);
  const int32_t affordable = PATCH_SAMPLES << psf->table.shift;
  return wanted <= affordable ? wanted : needed > affordable ? needed : affordable;
}

int32_t skw_component_reach(const skw_minor_round *round, size_t scale, size_t target, float flux) {
  const skw_cross_psf *psf = skw_psfs_pair(round->psfs, scale, target);
  const float bias = round->residuals->basis->scales->each[target].bias;
  return skw_psf_reach(
      psf, fminf(NEGLIGIBLE * round->floor / bias / flux, PATCH_LEVEL * psf->sidelobes[0]));
}

/* No flag of WSClean's is unknown. */
#include "flags/job_flags.h"
#include "support/support.h"

/* The names that `wsclean -help` prints in version 3.6, and two that it leaves out. */
static const char names[] =
    "version j parallel-gridding parallel-reordering no-work-on-master channel-to-node "
    "max-mpi-message-size mem abs-mem verbose v log-time quiet reorder no-reorder temp-dir "
    "reuse-reordered save-reordered update-model-required no-update-model-required no-dirty "
    "save-first-residual save-weights save-uv reuse-psf reuse-dirty apply-primary-beam "
    "reuse-primary-beam use-differential-lofar-beam primary-beam-limit scalar-beam mwa-path "
    "save-psf-pb pb-grid-size dd-psf-grid beam-model beam-mode beam-normalisation-mode dry-run "
    "weight super-weight mf-weighting no-mf-weighting weighting-rank-filter "
    "weighting-rank-filter-size taper-gaussian taper-tukey taper-inner-tukey taper-edge "
    "taper-edge-tukey use-weights-as-taper store-imaging-weights name size padding scale predict "
    "continue subtract-model gridder channels-out shift facet-regions feather-size "
    "gap-channel-division channel-division-frequencies no-min-grid-resolution min-grid-resolution "
    "make-psf make-psf-only visibility-weighting-mode baseline-averaging simulate-noise "
    "simulate-baseline-noise idg-mode wstack-nwlayers wstack-nwlayers-factor "
    "wstack-nwlayers-for-size wstack-grid-mode wstack-kernel-size wstack-oversampling "
    "wgridder-accuracy compound-tasks shared-facet-reads aterm-config grid-with-beam "
    "beam-aterm-update aterm-kernel-size apply-facet-solutions no-solution-directions-check "
    "scalar-visibilities diagonal-visibilities apply-facet-beam facet-beam-update save-aterms pol "
    "interval intervals-out even-timesteps odd-timesteps channel-range field spws data-column "
    "model-column model-storage-manager maxuvw-m minuvw-m maxuv-l minuv-l maxw niter nmiter "
    "auto-threshold abs-threshold auto-mask abs-auto-mask local-rms local-rms-strength "
    "local-rms-window local-rms-method gain mgain join-polarizations link-polarizations "
    "join-channels spectral-correction no-fast-subminor multiscale multiscale-scale-bias "
    "multiscale-max-scales multiscale-scales multiscale-shape multiscale-gain "
    "multiscale-convolution-padding asp no-multiscale-fast-subminor python-deconvolution iuwt "
    "iuwt-snr-test no-iuwt-snr-test moresane-ext moresane-arg moresane-sl save-source-list "
    "clean-border fits-mask casa-mask horizon-mask no-negative negative stop-negative "
    "fit-spectral-pol fit-spectral-log-pol force-spectrum deconvolution-channels "
    "squared-channel-joining parallel-deconvolution deconvolution-threads restore restore-list "
    "beam-size beam-shape fit-beam no-fit-beam beam-fitting-size theoretic-beam circular-beam "
    "elliptical-beam local-rms-image draw-model ";

Test(flags, are_built_or_else_say_why_not) {
  size_t count = 0;
  for (const char *at = names; *at; at += strcspn(at, " ") + 1, count++) {
    const char *name = test_format("%.*s", (int)strcspn(at, " "), at);
    const skw_option *option = skw_options_find(&skw_job_flags, name);
    cr_assert(option && *option->help, "-%s", name);
  }
  cr_assert_gt(count, 150);
}

Test(flags, that_ask_for_what_is_done_anyway_are_not_refused) {
  static const char *const asked[][3] = {{"visibility-weighting-mode", "Normal", "unit"},
                                         {"maxw", "100.0", "50"},
                                         {"taper-edge", "0", "10"},
                                         {"taper-edge-tukey", "0.0", "10"},
                                         {"simulate-noise", "0", "1"}};
  test_shell_ok("skyweft simulate -times 1 -channels 1 a.ms");
  for (size_t i = 0; i < SKW_COUNT(asked); i++) {
    test_shell_ok("skyweft -dry-run -%s %s a.ms", asked[i][0], asked[i][1]);
    ASSERT_CONTAINS(test_shell("skyweft -dry-run -%s %s a.ms", asked[i][0], asked[i][2]).err,
                    "not supported");
  }
}

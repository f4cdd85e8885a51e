#include "flags/job_flags.h"

#include <math.h>

#include "math/coordinates.h"
#include "math/solve.h"
#include "runtime/settings.h"
#include "sky/draw.h"

#define AT(field) offsetof(skw_job_settings, field)
#define HEADING(title)                                                                             \
  { .help = (title), .kind = SKW_OPTION_HEADING }
#define RANGED(names, values, kind, field, low, high, help)                                        \
  { names, values, help, SKW_OPTION_##kind, AT(field), low, high, NULL }
#define VALUE(names, values, kind, field, help) RANGED(names, values, kind, field, 0, 0, help)
#define FROM(names, values, kind, field, low, help)                                                \
  RANGED(names, values, kind, field, low, INFINITY, help)
#define ON(names, field, help) VALUE(names, NULL, ON, field, help)
#define OFF(names, field, help) VALUE(names, NULL, OFF, field, help)
#define CUSTOM(names, values, reader, field, help)                                                 \
  { names, values, help, SKW_OPTION_CUSTOM, AT(field), 0, 0, skw_read_##reader }
#define HINT(names, values, why)                                                                   \
  { names, values, why, SKW_OPTION_HINT, 0, 0, 0, NULL }
#define REFUSED(names, why)                                                                        \
  { names, NULL, why, SKW_OPTION_REFUSED, 0, 0, 0, NULL }
#define REFUSED_BUT(names, value, why)                                                             \
  { names, value, why, SKW_OPTION_REFUSED, 0, 0, 0, NULL }

enum { MOST_PLANES = 1 << 20 };

static const char in_memory[] = "No reordered copy of the data is made.";
static const char by_size[] = "On the CPU, small separate planes and snapshots run side by side; "
                              "large or joined ones get all the threads of -j.";
static const char planned[] = "The gridder's parameters follow from -wgridder-accuracy.";
static const char one_minor_cycle[] = "There is one minor cycle, for the whole image.";
static const char one_reading[] = "The data are always read once for all the facets.";
static const char own_division[] =
    "With -mpi, the job divides its work and its messages by itself.";
static const char other_cleans[] = "The deconvolvers are Hogbom's and -multiscale.";
static const char other_joining[] =
    "Use -join-channels, -join-polarizations and the spectral fits.";
static const char no_weights_out[] = "Weights and grids are not saved; -report shows the coverage.";
static const char other_weights[] = "Use -weight, the uv limits and the round tapers.";
static const char no_noise[] = "`skyweft simulate` makes data with noise.";

/* clang-format off */
static const skw_option flags[] = {
  HEADING("Image"),
  VALUE("name", "PREFIX", TEXT, name, "The start of each output file's name. Default: wsclean."),
  RANGED("size", "WIDTH HEIGHT", INTEGER, size, 2, SKW_LONGEST_SIDE,
         "Pixels; an odd side is raised to even. Default: suggested from the data."),
  RANGED("scale", "ANGLE", DEGREES, scale, SKW_ABOVE_ZERO, 1,
         "The size of a pixel, such as 3asec, 1amin or 0.1masec; a bare number is in degrees. "
         "Default: suggested from the data."),
  CUSTOM("pol", "LIST", polarizations, selection,
         "Up to four of I, Q, U, V and the correlations, as in iquv or xx,yy. A cross hand gives "
         "two images, such as XY and XYi. Default: I."),
  RANGED("channels-out channelsout", "COUNT", COUNT, selection.channels_out, 1, MOST_PLANES,
         "Split the band into this many images, and add their mean as MFS."),
  ON("gap-channel-division", selection.divides_at_gaps,
     "Split it at its widest gaps, and not into equal numbers of channels."),
  RANGED("intervals-out intervalsout", "COUNT", COUNT, selection.intervals_out, 1, MOST_PLANES,
         "Split the time steps into this many images."),
  CUSTOM("shift", "RA DEC", position, shift,
         "Centre the image here, keeping the projection about the phase centre."),
  CUSTOM("phase-centre phase-center", "RA DEC", position, phase_centre,
         "Rephase to here while reading, as in 15h16m43.9s +17d11m19s. Default: the centre of the "
         "first field."),
  RANGED("wgridder-accuracy", "ERROR", NUMBER, tolerance, 1e-13, 1e-2,
         "The relative error allowed against a direct sum, 1e-13 to 1e-2. Below 1e-6, the CPU grids in double precision. Default: 1e-4."),
  CUSTOM("gridder", "wgridder|idg|idg-only|direct-ft|NAME", gridder, gridder,
         "wgridder, tuned-wgridder and wstacking all give the w-gridder. idg grids in the image "
         "domain if there are screens, and idg-only always. direct-ft is the direct sum."),
  ON("use-wgridder", gridding.use_wgridder, "The same as -gridder wgridder."),
  ON("use-idg", gridding.use_idg, "The same as -gridder idg."),
  ON("direct-ft", gridding.direct_ft, "The same as -gridder direct-ft."),
  VALUE("aterm-config", "FILE", TEXT, gridding.aterm_config,
        "Apply the TEC screens, diagonal gain screens and beam that this file lists."),
  RANGED("aterm-kernel-size", "CELLS", INTEGER, gridding.kernel_size, 1, 64,
         "Screens keep up to a quarter as many cycles across the image. Default: 16."),

  HEADING("Data"),
  VALUE("data-column datacolumn", "NAME", TEXT, selection.data_column,
        "Default: CORRECTED_DATA if there is one, else DATA."),
  CUSTOM("field", "LIST", indices, fields,
         "Such as 2, 0,3,5, 0~23 or all. All are rephased to the first. Default: 0."),
  CUSTOM("spws", "LIST", indices, windows, "Spectral windows, listed likewise. Default: all."),
  CUSTOM("channel-range channelrange", "FIRST END", range, selection.channels,
         "Of all the windows' channels in order of frequency; END is excluded."),
  CUSTOM("interval", "FIRST END", range, selection.time_steps, "Time steps; END is excluded."),
  FROM("minuvw-m", "METRES", NUMBER, selection.min_uvw_m, 0, "Leave out shorter baselines."),
  FROM("maxuvw-m", "METRES", NUMBER, selection.max_uvw_m, 0, "Leave out longer baselines."),

  HEADING("Gains"),
  VALUE("apply-gains", "TABLES", TEXT, selection.gain_tables,
        "Correct DATA as it is read, by these CASA tables (K, B, G, T) or H5parm files, with commas "
        "between. FILE:SET or FILE:SET/TABLE takes a part of an H5parm."),
  VALUE("gain-interpolation", "usual|nearest|linear", CHOICE, selection.gain_interpolation,
        "Of those tables, in time. Default: usual, which is linear for CASA's and nearest for an H5parm."),
  ON("keep-weights", selection.keeps_weights, "Do not scale the weights by the gains."),
  ON("write-corrected", selection.writes_corrected,
     "Fill CORRECTED_DATA with the corrected data, once the images are made."),

  HEADING("Weights"),
  CUSTOM("weight", "natural|uniform|briggs [ROBUSTNESS]", weighting, weighting,
         "Only briggs takes a robustness. Default: uniform."),
  FROM("minuv-l", "WAVELENGTHS", NUMBER, weighting.min_uv, 0, "Leave out shorter uv distances."),
  FROM("maxuv-l", "WAVELENGTHS", NUMBER, weighting.max_uv, 0, "Leave out longer uv distances."),
  FROM("taper-gaussian", "ANGLE", ARCSEC, weighting.gaussian_taper, 0,
       "Smooth to this FWHM; a bare number is in arcseconds."),
  FROM("taper-tukey", "WAVELENGTHS", NUMBER, weighting.tukey_taper, 0,
       "The width of a slope down to -maxuv-l."),
  FROM("taper-inner-tukey", "WAVELENGTHS", NUMBER, weighting.inner_taper, 0,
       "The width of a slope up from -minuv-l."),
  CUSTOM("mf-weighting mfs-weighting mfsweighting", NULL, wanted, mf_weighting,
         "Weight all output channels on one grid. Default with -join-channels."),
  CUSTOM("no-mf-weighting no-mfs-weighting nomfsweighting", NULL, unwanted, mf_weighting,
         "Weight each output channel by itself."),
  RANGED("padding", "FACTOR", NUMBER, weighting.padding, 1, 8,
         "The weight grid's side, in image sides. Accuracy does not depend on it. Default: 1.2."),
  RANGED("super-weight superweight", "FACTOR", NUMBER, weighting.super_weight, 0.1, 1e4,
         "Make the weight grid's cells this many times wider."),
  FROM("weighting-rank-filter", "LEVEL", NUMBER, weighting.rank_filter_level, 0,
       "Cap a cell's weight at this many times its neighbours' mean; 0 for no cap. Default: 3."),
  RANGED("weighting-rank-filter-size", "CELLS", INTEGER, weighting.rank_filter_size, 2, 1024,
         "The side of that neighbourhood. Default: 16."),

  HEADING("Cleaning"),
  VALUE("niter", "COUNT", COUNT, clean.iterations, "The most minor iterations in all. Default: 0."),
  VALUE("nmiter", "COUNT", COUNT, clean.major_cycles, "The most major cycles; 0 for no limit."),
  RANGED("gain", "FRACTION", NUMBER, clean.gain, SKW_ABOVE_ZERO, 1,
         "The part of the peak that one iteration takes. Default: 0.1."),
  RANGED("mgain", "FRACTION", NUMBER, clean.major_gain, 0, 1,
         "The part of the peak that one major cycle takes; 0.8 is usual. Default: 1, no major "
         "cycles."),
  RANGED("mgain-boosting", "FACTOR", NUMBER, clean.boosting, 0.1, 10,
         "The first major cycle goes as deep as so many, and the second half as much further. Default: 1."),
  FROM("abs-threshold threshold", "FLUX", FLUX, clean.threshold, 0,
       "Stop at this level, such as 5mJy; a bare number is in Jy."),
  FROM("auto-threshold", "SIGMAS", NUMBER, clean.auto_threshold, 0,
       "Stop at this many times the residual's noise."),
  FROM("auto-mask", "SIGMAS", NUMBER, clean.auto_mask, 0,
       "Below this level, clean only pixels that already hold a component."),
  FROM("abs-auto-mask", "FLUX", FLUX, clean.abs_auto_mask, 0,
       "The same with a flux; with both, the higher level counts."),
  VALUE("auto-mask-nmiter", "COUNT", COUNT, clean.masked_cycles,
        "The most major cycles after the one that fixes that mask. Default: 0, no limit."),
  VALUE("major-iteration-mode", "dual|single|full", CHOICE, clean.mask_cycle,
        "That cycle goes on inside the mask to its own depth, not at all, or to the threshold. "
        "Default: dual."),
  VALUE("fits-mask fitsmask", "FILE", TEXT, fits_mask,
        "Clean only where this image is not zero. Its WCS, if it has one, must agree."),
  VALUE("casa-mask casamask", "IMAGE", TEXT, casa_mask, "The same with any plane of a CASA image."),
  VALUE("mask-sources", "CATALOGUE", TEXT, mask_sources,
        "Clean only near the sources of this list, and wherever -fits-mask or -auto-mask allows."),
  RANGED("mask-radius", "ANGLE", ARCSEC, mask_radius, SKW_ABOVE_ZERO, 1,
         "How near, beyond a source's own size; a bare number is in arcseconds. Default: two beams."),
  CUSTOM("horizon-mask", "ANGLE", horizon, clean,
         "Do not clean this near to the horizon, and write PREFIX-horizon-mask.fits."),
  RANGED("clean-border cleanborder", "PERCENT", NUMBER, clean.border, 0, 49.9,
         "Do not clean this near to the edges."),
  ON("local-rms rms-background", clean.local_rms, "Judge peaks against the noise around them."),
  CUSTOM("local-rms-window rms-background-window", "BEAMS", rms_window, clean,
         "The same, with the width of the window. Default: 25."),
  CUSTOM("local-rms-method rms-background-method", "rms|rms-with-min", rms_method, clean,
         "The same; the second takes at least 0.3 of the window's deepest hole. Default: rms."),
  VALUE("local-rms-image rms-background-image", "FILE", TEXT, noise_image,
        "Judge peaks against this map of the noise. Its zeros are not cleaned."),
  RANGED("local-rms-strength", "POWER", NUMBER, clean.local_rms_strength, 0, 10,
         "Peaks are divided by this power of the noise; 0 turns -local-rms off. Default: 1."),
  ON("no-negative nonegative", clean.no_negative, "Take only positive components."),
  OFF("negative", clean.no_negative, "Take components of either sign. The default."),
  ON("stop-negative stopnegative", clean.stop_negative, "Stop at the first negative component."),

  HEADING("Multi-scale cleaning"),
  ON("multiscale", clean.multiscale, "Clean with components of several sizes."),
  CUSTOM("multiscale-scales", "LIST", scales, clean,
         "In pixels, such as 0,5,15,45. Default: 0, then doublings from four beams."),
  VALUE("multiscale-max-scales", "COUNT", COUNT, clean.max_scales, "The most default scales."),
  FROM("multiscale-scale-bias", "FACTOR", NUMBER, clean.scale_bias, SKW_ABOVE_ZERO,
       "A lower value favours larger scales. Default: 0.6."),
  RANGED("multiscale-gain", "FRACTION", NUMBER, clean.scale_gain, SKW_ABOVE_ZERO, 1,
         "The part of its peak that a scale takes before the next is chosen. Default: 0.2."),
  VALUE("multiscale-shape", "tapered-quadratic|gaussian", CHOICE, clean.shape,
        "Default: the first, but gaussian with -save-source-list."),

  HEADING("Joined cleaning"),
  ON("join-channels joinchannels", join_channels, "Seek peaks in the mean of the output channels."),
  ON("join-polarizations joinpolarizations join-polarisations", join_polarizations,
     "Seek peaks in all the polarisations together."),
  ON("squared-channel-joining", clean.squared_joining,
     "Seek them in the channels' rms, where Faraday rotation would cancel their mean."),
  ON("fit-rm", clean.fit_rm, "Give each component of Q and U one rotation measure, and no other fit."),
  CUSTOM("fit-spectral-pol", "TERMS", polynomial, clean,
         "Give each component a polynomial spectrum."),
  CUSTOM("fit-spectral-log-pol", "TERMS", log_polynomial, clean,
         "Give each component a power law (2 terms) or a curved one (3)."),
  VALUE("deconvolution-channels", "COUNT", COUNT, clean.deconvolution_channels,
        "Average the output channels down to this many for cleaning."),

  HEADING("Self-calibration"),
  CUSTOM("selfcal", "ROUNDS", rounds, selfcal,
         "Such as p:60s,p:30s,ap:inf. Each round solves for phases (p), or amplitudes and phases "
         "(ap), in intervals of that length, and cleans on. Writes PREFIX-gains.h5."),
  VALUE("selfcal-model", "FILE", TEXT, selfcal.model,
        "A source list, a catalogue or a model image for the first solve. Default: a first clean."),
  VALUE("selfcal-gains", "diagonal|scalar", CHOICE, selfcal.shape,
        "A gain for each feed, or one for both. Default: diagonal."),
  FROM("selfcal-min-snr", "RATIO", NUMBER, selfcal.min_snr, 0,
       "A solution with a lower signal-to-noise fails, and flags its samples. Default: 3."),
  FROM("selfcal-minuv-l", "WAVELENGTHS", NUMBER, selfcal.min_uv, 0,
       "Solve without shorter uv distances, which are still corrected and imaged."),
  FROM("selfcal-maxuv-l", "WAVELENGTHS", NUMBER, selfcal.max_uv, 0, "Likewise for longer ones."),
  VALUE("selfcal-refant", "ANTENNA", TEXT, selfcal.reference,
        "The name or number of the antenna whose phase is zero. Default: the best measured."),

  HEADING("Restoring beam"),
  CUSTOM("fit-beam fitbeam", NULL, fitted_beam, beam, "Fit the PSF's main lobe. The default."),
  FROM("beam-fitting-size", "BEAMS", NUMBER, beam.fitting_size, SKW_ABOVE_ZERO,
       "The widest box for that fit. Default: 10."),
  ON("circular-beam circularbeam", beam.circular, "Fit a circle."),
  OFF("elliptical-beam ellipticalbeam", beam.circular, "Fit an ellipse. The default."),
  CUSTOM("theoretic-beam theoreticbeam no-fit-beam nofitbeam", NULL, theoretical_beam, beam,
         "Use one over the longest baseline."),
  CUSTOM("beam-size beamsize", "FWHM", beam_size, beam,
         "Use this circle; a bare number is in arcseconds."),
  CUSTOM("beam-shape beamshape", "MAJOR MINOR ANGLE", beam_shape, beam,
         "Use this ellipse; bare numbers are in arcseconds, arcseconds and degrees."),

  HEADING("Primary beam"),
  ON("apply-primary-beam", apply_primary_beam,
     "Also write images divided by the beam, averaged over the pointings and channels, as -pb."),
  ON("grid-with-beam", grid_with_beam,
     "Apply the beam of each pointing and channel in imaging and prediction: for drift scans and "
     "mosaics. With -predict, it reads -model-pb."),
  VALUE("beam-model", "MODEL", TEXT, beam_model,
        "dsa110, dsa110-everybeam, meerkat, vla, evla, airy[:DISH[:BLOCKAGE]], gaussian[:DISH] or "
        "a FILE.fits for dishes; stations or plugin:NAME for phased arrays. Default: by the "
        "telescope's name, or else by the set's tables of stations."),
  RANGED("primary-beam-limit", "LEVEL", NUMBER, primary_beam_limit, 0, 1,
         "Blank -pb images where the beam is below 0.707 times this, as WSClean does. Default: "
         "0.005."),
  ON("reuse-primary-beam", reuse_primary_beam,
     "Divide by an earlier run's -beam-0 and -beam-15 files, if they fit this job."),
  ON("save-psf-pb", save_psf_pb, "Also write the PSF divided by the beam."),

  HEADING("Beams of phased-array stations"),
  ON("use-differential-lofar-beam", stations.differential,
     "The data are corrected for the beam at the centre, even if the set does not say so."),
  VALUE("beam-mode", "default|array_factor|element|full", CHOICE, stations.mode,
        "The factors of the beam that are applied. Default: both."),
  VALUE("beam-normalisation-mode", "preapplied|none|full|preapplied_or_full|amplitude", CHOICE, stations.norm,
        "What of the beam at the centre is divided out. Default: preapplied, as the set records."),
  RANGED("beam-aterm-update", "SECONDS", DURATION, stations.mean_update, 0, 1e9,
         "How often the beam is taken for its mean. Default: 1800."),
  VALUE("mwa-path", "PATH", TEXT, stations.coefficients, "Where a plugin finds its coefficients."),

  HEADING("Facets"),
  VALUE("facet-regions", "FILE", TEXT, facets.regions,
        "Image and predict by the polygons of this DS9 file. A point after one gives its direction."),
  VALUE("apply-facet-solutions", "FILES TABLES", TEXT, facets.solutions,
        "Apply each facet's gains from an H5parm, or one for each input, as in sols.h5 "
        "amplitude000,phase000. Writes -pb images. With -predict, it reads -model-pb."),
  ON("no-solution-directions-check", facets.any_directions,
     "Allow more or fewer directions than facets. Each facet takes the nearest."),
  ON("apply-facet-beam", facets.applies_beam,
     "Apply the beam in each facet's direction too. With -predict, it reads -model-fpb."),
  RANGED("facet-beam-update", "SECONDS", DURATION, stations.facet_update, 0, 1e9,
         "How long a station's beam holds there, and in a source list. Default: 120."),
  ON("scalar-visibilities", facets.scalar_visibilities,
     "Form Stokes I first, and apply the mean of the feeds' gains."),
  ON("diagonal-visibilities diagonal-solutions", facets.diagonal_visibilities,
     "Use only XX and YY, or RR and LL, for Stokes I."),
  RANGED("feather-size", "PIXELS", INTEGER, facets.feather, 0, 1 << 14,
         "Blend the facets' images over this radius. Default: 1 % of the image's side."),

  HEADING("Models"),
  ON("predict", predict, "Do not image: fill the model column from PREFIX-model.fits, or from a model's channels or cube, matched by frequency."),
  ON("continue", resume, "Start from PREFIX-model.fits, and add to it."),
  ON("checkpoint", checkpoint,
     "Save the clean's state at each major cycle; the same command resumes a job that was killed."),
  ON("subtract-model", selection.subtract_model, "Image the data less the model column."),
  VALUE("model-column", "NAME", TEXT, selection.model_column, "Default: MODEL_DATA."),
  ON("update-model-required", update_model,
     "Write the final model to the model column if -mgain is below 1. The default."),
  OFF("no-update-model-required", update_model, "Leave the input unchanged, which is faster."),
  VALUE("reuse-psf", "PREFIX", TEXT, reuse_psf, "Read the PSFs of an earlier run."),
  VALUE("reuse-dirty", "PREFIX", TEXT, reuse_dirty, "Read the dirty images of an earlier run."),
  VALUE("restore", "RESIDUAL MODEL OUTPUT", TEXT, restore,
        "Do not image: add a model image, seen through the residual's beam."),
  VALUE("restore-list", "RESIDUAL LIST OUTPUT", TEXT, restore_list, "The same with a source list."),

  HEADING("Source lists"),
  VALUE("predict-sources", "LIST", TEXT, sources.predicted,
        "Do not image: fill the model column from a source list or a catalogue (CSV, ECSV or FITS), "
        "in every field unless -field is given."),
  VALUE("predict-method", "cheapest|direct|gridded", CHOICE, sources.method,
        "How its points are summed. Default: cheapest."),
  FROM("min-flux", "FLUX", FLUX, sources.min_flux, 0,
       "Skip the sources that are fainter in the middle of the band; a bare number is in Jy."),
  FROM("max-sources", "COUNT", COUNT, sources.max_count, 1, "Keep only the brightest."),
  VALUE("draw-model", "LIST", TEXT, sources.drawn,
        "Do not image: draw a source list as PREFIX-term-K.fits, with -size and -scale."),
  CUSTOM("draw-centre draw-center", "RA DEC", position, sources.centre, "The centre of the drawing."),
  RANGED("draw-frequencies", "MIDDLE WIDTH", FREQUENCY, sources.band, 1, 1e15,
         "Its band; bare numbers are in Hz."),
  RANGED("draw-spectral-terms", "COUNT", COUNT, sources.terms, 1, SKW_SOLVE_MOST,
         "The terms of its polynomial in frequency. Default: 1."),
  RANGED("sinc-window-size", "PIXELS", INTEGER, sources.window, 1, SKW_LONGEST_SINC,
         "The width over which a point between pixels is spread. Default: 127."),

  HEADING("Output"),
  ON("make-psf makepsf", make_psf, "Write the PSF even without cleaning."),
  ON("make-psf-only", psf_only, "Write only the PSF."),
  RANGED("dd-psf-grid", "COLUMNS ROWS", INTEGER, psf_grid, 1, 100,
         "Also write a PSF for the middle of each of so many boxes, as PREFIX-dNNNN-psf.fits."),
  ON("no-dirty", no_dirty, "Do not write the dirty image."),
  ON("no-images", no_images, "Write no FITS image at all, as when only -photometry is wanted."),
  ON("cube", cube,
     "Write the output channels, or if there is but one the intervals, as PREFIX-cube-KIND.fits, "
     "with a table of beams."),
  ON("time-cube", time_cube, "The same with both the channels and the intervals in one file."),
  VALUE("photometry", "CATALOGUE", TEXT, photometry,
        "Measure the flux at each listed position in every plane, and write PREFIX-photometry.csv."),
  ON("save-source-list save-component-list", source_list,
     "Write the components to PREFIX-sources.txt."),
  ON("png", png, "Write a preview beside each restored image."),
  ON("report", report, "Write PREFIX-report.json, and the page PREFIX-report.html."),
  ON("dry-run", dry_run, "Check the flags, the inputs and the outputs, and stop."),

  HEADING("Machine"),
  RANGED("j", "THREADS", INTEGER, context.threads, 1, SKW_MOST_THREADS, "Default: all that are allowed."),
  FROM("mem", "PERCENT", NUMBER, context.memory_percent, SKW_ABOVE_ZERO,
       "Stay within this part of the memory, reading the data in pieces if need be."),
  FROM("abs-mem absmem", "SIZE", GIGABYTES, memory_bytes, SKW_ABOVE_ZERO,
       "The same with a size; a bare number is in GB."),
  VALUE("backend", "auto|cpu|opencl|cuda|NAME", TEXT, context.backend,
        "What computes; NAME is any other plugin. Default: auto."),
  VALUE("devices", "LIST", TEXT, context.devices, "Such as all, 0,1 or cuda:0,cpu."),
  VALUE("gpu-mem", "SHARE", TEXT, context.gpu_memory,
        "Of each device's memory: a fraction, or a size such as 6GB. Default: 0.9."),
  VALUE("idg-mode", "cpu|gpu|hybrid", TEXT, context.idg_mode, "Where to grid; hybrid uses both."),
  ON("mpi", mpi, "Share the job among the ranks that mpirun or srun has started."),
  VALUE("config", "FILE", TEXT, context.config, "Defaults for this group, in YAML."),

  HEADING("Messages"),
  ON("quiet", quiet, "Show only warnings and errors."),
  ON("verbose v", verbose, "Also show the planner's choices and a tree of timings."),
  ON("log-time", log_time, "Begin each line with the time."),
  VALUE("trace", "FILE", TEXT, context.trace, "Write the timings as a Chrome trace."),
  ON("version", wants_manual, "Show the version."),
  ON("help h", wants_manual, "Show these flags."),

  HINT("reorder", NULL, in_memory),
  HINT("no-reorder", NULL, in_memory),
  HINT("temp-dir tempdir", "FOLDER", in_memory),
  HINT("save-reordered", NULL, in_memory),
  HINT("parallel-reordering", "COUNT", in_memory),
  HINT("model-storage-manager", "NAME", "A new model column is stored uncompressed, in tiles."),
  HINT("parallel-gridding", "COUNT", by_size),
  HINT("compound-tasks", NULL, one_reading),
  HINT("shared-facet-reads", NULL, one_reading),
  HINT("channel-to-node", "LIST", own_division),
  HINT("max-mpi-message-size", "SIZE", own_division),
  HINT("deconvolution-threads", "COUNT",
       "Minor iterations use one thread for each group of planes that are cleaned together."),
  HINT("small-inversion smallinversion", NULL, planned),
  HINT("no-small-inversion nosmallinversion", NULL, planned),
  HINT("min-grid-resolution", NULL, planned),
  HINT("no-min-grid-resolution", NULL, planned),
  HINT("wstack-nwlayers nwlayers", "COUNT", planned),
  HINT("wstack-nwlayers-factor nwlayers-factor", "FACTOR", planned),
  HINT("wstack-nwlayers-for-size nwlayers-for-size", "WIDTH HEIGHT", planned),
  HINT("wstack-grid-mode grid-mode gridmode", "KERNEL", planned),
  HINT("wstack-kernel-size kernel-size gkernelsize", "CELLS", planned),
  HINT("wstack-oversampling oversampling", "FACTOR", planned),
  HINT("pb-grid-size", "PIXELS", "The beam is sampled as finely as the tolerance needs."),
  HINT("scalar-beam", NULL, "Images are always divided by the mean response to Stokes I."),
  HINT("baseline-averaging", "WAVELENGTHS",
       "Samples are compressed along frequency and time, without smearing, where that pays; "
       "never with screens or direct-ft."),
  HINT("parallel-deconvolution", "PIXELS", one_minor_cycle),
  HINT("no-fast-subminor", NULL, one_minor_cycle),
  HINT("no-multiscale-fast-subminor", NULL, one_minor_cycle),
  HINT("multiscale-convolution-padding", "FACTOR", one_minor_cycle),
  HINT("no-iuwt-snr-test", NULL, other_cleans),

  REFUSED("save-aterms", "The log says how closely the screens were fitted."),
  REFUSED("reuse-reordered", "Only the input itself is read: leave this out, and name a set that has the data."),
  REFUSED("no-work-on-master", "With -mpi, every rank works."),
  REFUSED("iuwt", other_cleans),
  REFUSED("iuwt-snr-test", other_cleans),
  REFUSED("asp", other_cleans),
  REFUSED("moresane-ext", other_cleans),
  REFUSED("moresane-arg", other_cleans),
  REFUSED("moresane-sl", other_cleans),
  REFUSED("python-deconvolution", other_cleans),
  REFUSED("link-polarizations", other_joining),
  REFUSED("force-spectrum", other_joining),
  REFUSED("spectral-correction", other_joining),
  REFUSED("save-first-residual", "Run with -nmiter 1."),
  REFUSED("save-uv", no_weights_out),
  REFUSED("save-weights", no_weights_out),
  REFUSED("store-imaging-weights", no_weights_out),
  REFUSED("channel-division-frequencies", "Use -gap-channel-division, -channel-range or -spws."),
  REFUSED("even-timesteps", "Use -interval or -intervals-out."),
  REFUSED("odd-timesteps", "Use -interval or -intervals-out."),
  REFUSED_BUT("taper-edge", "0", other_weights),
  REFUSED_BUT("taper-edge-tukey", "0", other_weights),
  REFUSED_BUT("maxw", "100", other_weights),
  REFUSED("use-weights-as-taper", other_weights),
  REFUSED_BUT("visibility-weighting-mode", "normal", other_weights),
  REFUSED("no-normalize-for-weighting", other_weights),
  REFUSED_BUT("simulate-noise", "0", no_noise),
  REFUSED("simulate-baseline-noise", no_noise),
  REFUSED("save-model save-model-column",
          "WSClean has no such flag either. With -mgain below 1 the model column is written."),
};
/* clang-format on */

const skw_option_table skw_job_flags = {
    "skyweft", "[FLAGS] FILE...",
    "Images and cleans the visibilities of MeasurementSets, UVFITS or UVH5 files. The flags are "
    "WSClean's, with one dash or two. To begin with, try: skyweft -niter 10000 -mgain 0.8 "
    "-auto-threshold 3 -png FILE",
    flags, SKW_COUNT(flags)};

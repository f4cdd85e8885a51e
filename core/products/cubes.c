#include "products/cubes.h"

#include "products/header.h"

/* Some planes of a cube, by their places along its axes. */
typedef struct block {
  skw_range intervals, channels;
} block;

static void check_frequencies(skw_context *context, const skw_observation *observation) {
  const skw_output_channel *channels = observation->output_channels;
  const size_t last = observation->selection.channels_out - 1;
  const double step = (channels[last].frequency - channels[0].frequency) / (double)last;
  double worst = 0;
  for (size_t c = 0; c < last; c++)
    worst = fmax(worst, fabs(channels[c].frequency - channels[0].frequency - (double)c * step));
  if (worst > 0.01 * step)
    skw_log(context, SKW_LOG_WARNING,
            "the output channels are unevenly spaced, so a cube's FREQ axis is off by up to %.4g "
            "Hz; its BEAMS table has each plane's true frequency",
            worst);
}

static void check_times(skw_context *context, const skw_observation *observation) {
  const skw_fits_times axis = skw_time_axis(observation);
  double worst = 0;
  for (int i = 0; i < (int)axis.count; i++)
    worst = fmax(worst, fabs(skw_interval_middle(observation, i) - axis.first - i * axis.step));
  if (worst > 0.01 * fabs(axis.step))
    skw_log(context, SKW_LOG_WARNING,
            "the intervals are unevenly spaced, so a cube's TIME axis is off by up to %.4g s; its "
            "BEAMS table has each plane's true time",
            worst);
}

void skw_cubes_check_axes(skw_context *context, const skw_product_settings *settings) {
  if (settings->cube && settings->names.channels > 1)
    check_frequencies(context, settings->observation);
  if (settings->time_cube)
    check_times(context, settings->observation);
  else if (settings->cube && settings->names.intervals > 1)
    skw_log(context, SKW_LOG_INFO, "Each interval gets its own cubes; -time-cube would join them");
}

static const skw_division *division_of(const skw_cubes *cubes) {
  return &cubes->settings->observation->division;
}

static size_t pixels_of(const skw_cubes *cubes) {
  return skw_pixel_count(&cubes->settings->frame.geometry);
}

static skw_cube *cube_of(skw_cubes *cubes, skw_plane_index index, skw_product product) {
  return &cubes->open[index.channel == SKW_CHANNEL_MFS][index.polarization][product];
}

static skw_path path_of(const skw_cubes *cubes, skw_plane_index index, skw_product product) {
  return skw_product_path(&cubes->settings->names, skw_file_index(cubes->settings, index), product,
                          ".fits");
}

static size_t planes_in(block planes) {
  return skw_range_size(planes.intervals) * skw_range_size(planes.channels);
}

static size_t place_in(block planes, const skw_fits_plane *row) {
  return (row->interval - planes.intervals.first) * skw_range_size(planes.channels) + row->channel -
         planes.channels.first;
}

static block whole_cube(const skw_cubes *cubes, skw_plane_index index) {
  const skw_names *names = &cubes->settings->names;
  return (block){{0, cubes->settings->time_cube ? names->intervals : 1},
                 {0, index.channel == SKW_CHANNEL_MFS ? 1 : names->channels}};
}

static block part_of_team(const skw_cubes *cubes, skw_plane_index index, size_t team) {
  const skw_division *own = division_of(cubes);
  block planes = whole_cube(cubes, index);
  if (own->between_teams == SKW_SPLIT_INTERVALS && cubes->settings->time_cube)
    planes.intervals = skw_range_part(planes.intervals, team, own->team_count);
  if (own->between_teams == SKW_SPLIT_CHANNELS && index.channel != SKW_CHANNEL_MFS)
    planes.channels = skw_range_part(planes.channels, team, own->team_count);
  return planes;
}

/* The team with the first plane has the file itself. */
static block planes_held(const skw_cubes *cubes, skw_plane_index index) {
  const block own = part_of_team(cubes, index, division_of(cubes)->team_index);
  return own.intervals.first + own.channels.first == 0 ? whole_cube(cubes, index) : own;
}

static skw_status open_cube(const skw_cubes *cubes, skw_plane plane, skw_product product,
                            skw_cube *cube) {
  const skw_path path = path_of(cubes, plane.index, product);
  const size_t planes = planes_in(planes_held(cubes, plane.index));
  skw_text header = {0};
  plane.index = skw_file_index(cubes->settings, plane.index);
  skw_plane_header(cubes->settings, &plane, product, &header);
  const skw_status status =
      skw_fits_writer_open(path.text, &header, pixels_of(cubes), planes, &cube->writer);
  skw_text_release(&header);
  return status;
}

static void close_cube(skw_cube *cube) {
  skw_fits_writer_close(cube->writer);
  *cube = (skw_cube){0};
}

static skw_status put_plane(skw_cubes *cubes, skw_plane_index index, skw_product product,
                            const skw_pixel_source *pixels, const skw_fits_plane *row) {
  skw_cube *cube = cube_of(cubes, index, product);
  SKW_TRY(skw_fits_writer_put(cube->writer, place_in(planes_held(cubes, index), row), pixels, row,
                              skw_context_threads(cubes->context)));
  if (++cube->planes < planes_in(whole_cube(cubes, index)))
    return SKW_OK;
  SKW_TRY(skw_fits_writer_commit(cube->writer));
  skw_text_add_entry(cubes->files, path_of(cubes, index, product).text);
  close_cube(cube);
  return SKW_OK;
}

skw_status skw_cubes_put(skw_cubes *cubes, const skw_delivery *image) {
  const skw_observation *observation = cubes->settings->observation;
  const skw_plane *plane = &image->plane;
  const skw_plane_index index = plane->index;
  skw_cube *cube = cube_of(cubes, index, image->product);
  if (!cube->writer)
    SKW_TRY(open_cube(cubes, *plane, image->product, cube));
  const skw_fits_plane row = {.major = plane->beam.major,
                              .minor = plane->beam.minor,
                              .angle = plane->beam.angle,
                              .frequency = skw_plane_frequency(observation, plane),
                              .bandwidth = skw_plane_band(observation, index.channel)->bandwidth,
                              .weight = plane->statistics.weight_sum,
                              .time = skw_interval_middle(observation, index.interval),
                              .channel = index.channel < 0 ? 0 : (size_t)index.channel,
                              .interval = cubes->settings->time_cube ? (size_t)index.interval : 0};
  return put_plane(cubes, index, image->product, &image->pixels, &row);
}

static skw_status send_planes(const skw_cubes *cubes, skw_cube *draft, float *pixels) {
  skw_ranks *all = division_of(cubes)->all;
  for (size_t place = 0; place < draft->planes; place++) {
    skw_fits_plane row;
    SKW_TRY(skw_fits_writer_get(draft->writer, place, pixels, &row));
    SKW_TRY(skw_ranks_send(all, 0, &row, sizeof row));
    SKW_TRY(skw_ranks_send(all, 0, pixels, pixels_of(cubes) * sizeof *pixels));
  }
  close_cube(draft);
  return SKW_OK;
}

static skw_status receive_planes(skw_cubes *cubes, skw_plane_index index, skw_product product,
                                 float *pixels) {
  const skw_division *own = division_of(cubes);
  for (size_t team = 1; team < own->team_count; team++) {
    const size_t leader = skw_division_leader(own, team);
    for (size_t left = planes_in(part_of_team(cubes, index, team)); left > 0; left--) {
      skw_fits_plane row;
      SKW_TRY(skw_ranks_receive(own->all, leader, &row, sizeof row));
      SKW_TRY(skw_ranks_receive(own->all, leader, pixels, pixels_of(cubes) * sizeof *pixels));
      SKW_TRY(put_plane(cubes, index, product, &(skw_pixel_source){.values = pixels}, &row));
    }
  }
  return SKW_OK;
}

static skw_status gather_all(skw_cubes *cubes, int interval, float *pixels) {
  for (int channel = SKW_CHANNEL_MFS; channel <= 0; channel++)
    for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
      for (skw_product product = 0; product < SKW_PRODUCTS; product++) {
        const skw_plane_index index = {interval, channel, p};
        skw_cube *cube = cube_of(cubes, index, product);
        if (cube->writer)
          SKW_TRY(skw_rank(division_of(cubes)->all) == 0
                      ? receive_planes(cubes, index, product, pixels)
                      : send_planes(cubes, cube, pixels));
      }
  return SKW_OK;
}

skw_status skw_cubes_gather(skw_cubes *cubes, int interval) {
  if (!cubes->settings->cube || division_of(cubes)->team_count == 1)
    return SKW_OK;
  float *pixels = skw_allocate(pixels_of(cubes), sizeof *pixels);
  const skw_status status =
      pixels ? SKW_TIMED(cubes->context, "write", gather_all(cubes, interval, pixels))
             : SKW_ERROR_MEMORY;
  skw_release(pixels);
  return status;
}

void skw_cubes_discard(skw_cubes *cubes) {
  for (int means = 0; means < 2; means++)
    for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
      for (int product = 0; product < SKW_PRODUCTS; product++)
        close_cube(&cubes->open[means][p][product]);
}

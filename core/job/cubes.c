#include "job/cubes.h"

static skw_path path_of(const skw_run *run, int interval, int polarization, skw_product product) {
  const skw_plane_index index = {interval, SKW_CHANNEL_CUBE, polarization};
  return skw_product_path(run, run->settings->name, index, product, ".fits");
}

static skw_status open_cube(const skw_run *run, skw_plane plane, skw_product product,
                            skw_fits_writer **cube) {
  const skw_division *own = &run->division;
  const size_t planes = own->team_channels.first == 0 ? run->settings->selection.channels_out
                                                      : skw_range_size(own->team_channels);
  const skw_path path = path_of(run, plane.index.interval, plane.index.polarization, product);
  skw_text header = {0};
  plane.index.channel = SKW_CHANNEL_CUBE;
  skw_plane_header(run, &plane, product, &header);
  const skw_status status =
      skw_fits_writer_open(path.text, &header, skw_run_pixels(run), planes, cube);
  skw_text_release(&header);
  return status;
}

static skw_status commit(skw_run *run, int interval, int polarization, skw_product product) {
  skw_fits_writer **cube = &run->products->cubes[polarization][product];
  if (run->division.team_channels.first == 0) {
    SKW_TRY(skw_fits_writer_commit(*cube));
    skw_text_add_entry(&run->record->files, path_of(run, interval, polarization, product).text);
  }
  skw_fits_writer_close(*cube);
  *cube = NULL;
  return SKW_OK;
}

skw_status skw_cube_put(skw_run *run, const skw_plane *plane, skw_product product,
                        const skw_pixel_source *pixels) {
  const skw_plane_index index = plane->index;
  skw_fits_writer **cube = &run->products->cubes[index.polarization][product];
  if (!*cube)
    SKW_TRY(open_cube(run, *plane, product, cube));
  const size_t place = (size_t)index.channel - run->division.team_channels.first;
  const skw_output_channel *band = skw_plane_band(run, index.channel);
  const skw_fits_plane row = {plane->beam.major, plane->beam.minor, plane->beam.angle,
                              band->frequency,   band->bandwidth,   plane->statistics.weight_sum};
  SKW_TRY(skw_fits_writer_put(*cube, place, pixels, &row, skw_context_threads(run->context)));
  if (place + 1 < run->settings->selection.channels_out)
    return SKW_OK;
  return commit(run, index.interval, index.polarization, product);
}

static skw_status send_planes(const skw_run *run, skw_fits_writer *draft, float *pixels) {
  for (size_t place = 0; place < skw_range_size(run->division.team_channels); place++) {
    skw_fits_plane row;
    SKW_TRY(skw_fits_writer_get(draft, place, pixels, &row));
    SKW_TRY(skw_ranks_send(run->ranks, 0, &row, sizeof row));
    SKW_TRY(skw_ranks_send(run->ranks, 0, pixels, skw_run_pixels(run) * sizeof *pixels));
  }
  return SKW_OK;
}

static skw_status receive_planes(const skw_run *run, skw_fits_writer *cube, float *pixels) {
  const skw_division *own = &run->division;
  const skw_range band = {0, run->settings->selection.channels_out};
  for (size_t team = 1; team < own->team_count; team++) {
    const skw_range channels = skw_range_part(band, team, own->team_count);
    const size_t leader = skw_division_leader(own, team);
    for (size_t channel = channels.first; channel < channels.end; channel++) {
      skw_fits_plane row;
      SKW_TRY(skw_ranks_receive(run->ranks, leader, &row, sizeof row));
      SKW_TRY(skw_ranks_receive(run->ranks, leader, pixels, skw_run_pixels(run) * sizeof *pixels));
      SKW_TRY(skw_fits_writer_put(cube, channel, &(skw_pixel_source){.values = pixels}, &row,
                                  skw_context_threads(run->context)));
    }
  }
  return SKW_OK;
}

static skw_status gather_all(skw_run *run, int interval, float *pixels) {
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    for (skw_product product = 0; product < SKW_PRODUCTS; product++) {
      skw_fits_writer *cube = run->products->cubes[p][product];
      if (!cube)
        continue;
      SKW_TRY(skw_rank(run->ranks) == 0 ? receive_planes(run, cube, pixels)
                                        : send_planes(run, cube, pixels));
      SKW_TRY(commit(run, interval, p, product));
    }
  return SKW_OK;
}

skw_status skw_cubes_gather(skw_run *run, int interval) {
  if (!run->settings->cube)
    return SKW_OK;
  float *pixels = skw_allocate(skw_run_pixels(run), sizeof *pixels);
  const skw_status status =
      pixels ? SKW_TIMED(run->context, "write", gather_all(run, interval, pixels))
             : SKW_ERROR_MEMORY;
  skw_release(pixels);
  return status;
}

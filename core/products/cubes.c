#include "products/cubes.h"

#include "products/header.h"

static const skw_division *division_of(const skw_cubes *cubes) {
  return &cubes->settings->observation->division;
}

static size_t pixels_of(const skw_cubes *cubes) {
  return skw_pixel_count(&cubes->settings->frame.geometry);
}

static skw_path path_of(const skw_cubes *cubes, skw_plane_index index, skw_product product) {
  index.channel = SKW_CHANNEL_CUBE;
  return skw_product_path(&cubes->settings->names, index, product, ".fits");
}

static skw_status open_cube(const skw_cubes *cubes, skw_plane plane, skw_product product,
                            skw_fits_writer **cube) {
  const skw_range own = division_of(cubes)->team_channels;
  const size_t planes = own.first == 0 ? cubes->settings->names.channels : skw_range_size(own);
  skw_text header = {0};
  plane.index.channel = SKW_CHANNEL_CUBE;
  skw_plane_header(cubes->settings, &plane, product, &header);
  const skw_status status = skw_fits_writer_open(path_of(cubes, plane.index, product).text, &header,
                                                 pixels_of(cubes), planes, cube);
  skw_text_release(&header);
  return status;
}

static skw_status commit(skw_cubes *cubes, skw_plane_index index, skw_product product) {
  skw_fits_writer **cube = &cubes->writers[index.polarization][product];
  if (division_of(cubes)->team_channels.first == 0) {
    SKW_TRY(skw_fits_writer_commit(*cube));
    skw_text_add_entry(cubes->files, path_of(cubes, index, product).text);
  }
  skw_fits_writer_close(*cube);
  *cube = NULL;
  return SKW_OK;
}

skw_status skw_cubes_put(skw_cubes *cubes, const skw_delivery *image) {
  const skw_plane *plane = &image->plane;
  skw_fits_writer **cube = &cubes->writers[plane->index.polarization][image->product];
  if (!*cube)
    SKW_TRY(open_cube(cubes, *plane, image->product, cube));
  const size_t place = (size_t)plane->index.channel - division_of(cubes)->team_channels.first;
  const skw_output_channel *band =
      skw_plane_band(cubes->settings->observation, plane->index.channel);
  const skw_fits_plane row = {plane->beam.major, plane->beam.minor, plane->beam.angle,
                              band->frequency,   band->bandwidth,   plane->statistics.weight_sum};
  SKW_TRY(
      skw_fits_writer_put(*cube, place, &image->pixels, &row, skw_context_threads(cubes->context)));
  if (place + 1 < cubes->settings->names.channels)
    return SKW_OK;
  return commit(cubes, plane->index, image->product);
}

static skw_status send_planes(const skw_cubes *cubes, skw_fits_writer *draft, float *pixels) {
  const skw_division *own = division_of(cubes);
  for (size_t place = 0; place < skw_range_size(own->team_channels); place++) {
    skw_fits_plane row;
    SKW_TRY(skw_fits_writer_get(draft, place, pixels, &row));
    SKW_TRY(skw_ranks_send(own->all, 0, &row, sizeof row));
    SKW_TRY(skw_ranks_send(own->all, 0, pixels, pixels_of(cubes) * sizeof *pixels));
  }
  return SKW_OK;
}

static skw_status receive_planes(const skw_cubes *cubes, skw_fits_writer *cube, float *pixels) {
  const skw_division *own = division_of(cubes);
  const skw_range band = {0, cubes->settings->names.channels};
  for (size_t team = 1; team < own->team_count; team++) {
    const skw_range channels = skw_range_part(band, team, own->team_count);
    const size_t leader = skw_division_leader(own, team);
    for (size_t channel = channels.first; channel < channels.end; channel++) {
      skw_fits_plane row;
      SKW_TRY(skw_ranks_receive(own->all, leader, &row, sizeof row));
      SKW_TRY(skw_ranks_receive(own->all, leader, pixels, pixels_of(cubes) * sizeof *pixels));
      SKW_TRY(skw_fits_writer_put(cube, channel, &(skw_pixel_source){.values = pixels}, &row,
                                  skw_context_threads(cubes->context)));
    }
  }
  return SKW_OK;
}

static skw_status gather_all(skw_cubes *cubes, int interval, float *pixels) {
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    for (skw_product product = 0; product < SKW_PRODUCTS; product++) {
      skw_fits_writer *cube = cubes->writers[p][product];
      if (!cube)
        continue;
      SKW_TRY(skw_rank(division_of(cubes)->all) == 0 ? receive_planes(cubes, cube, pixels)
                                                     : send_planes(cubes, cube, pixels));
      SKW_TRY(commit(cubes, (skw_plane_index){interval, 0, p}, product));
    }
  return SKW_OK;
}

skw_status skw_cubes_gather(skw_cubes *cubes, int interval) {
  if (!cubes->settings->cube)
    return SKW_OK;
  float *pixels = skw_allocate(pixels_of(cubes), sizeof *pixels);
  const skw_status status =
      pixels ? SKW_TIMED(cubes->context, "write", gather_all(cubes, interval, pixels))
             : SKW_ERROR_MEMORY;
  skw_release(pixels);
  return status;
}

void skw_cubes_discard(skw_cubes *cubes) {
  for (int p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    for (int product = 0; product < SKW_PRODUCTS; product++)
      skw_fits_writer_close(cubes->writers[p][product]);
}

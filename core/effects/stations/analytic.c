#include "effects/stations/analytic.h"

#include <erfa.h>

#include "effects/stations/array_factor.h"
#include "math/units.h"
#include "runtime/memory.h"

typedef struct dipoles {
  const char *name, *omissions;
  double angles[2]; /* of X and Y, in degrees from the station's first axis towards its second */
  double height;    /* metres above the ground plane; zero for a quarter of any wavelength */
} dipoles;

static const char usual_omissions[] = "the true element pattern, its bandpass and mutual coupling";
static const dipoles low_band = {"LOFAR LBA", usual_omissions, {225, 315}, 1.0};
static const dipoles high_band = {"LOFAR HBA", usual_omissions, {225, 315}, 0.4};
/* A log-periodic antenna radiates from a height that follows the wavelength. Y's sense is OSKAR's.
 */
static const dipoles log_periodic = {"phased array", usual_omissions, {0, 270}, 0};
static const dipoles mwa = {
    "MWA tile", "mutual coupling, and the dead dipoles of single tiles", {0, 90}, 0.278};

typedef struct station {
  skw_element_array elements, tile;
  double feeds[2][3], up[3];
} station;

typedef struct steering {
  double station[3], tile[3]; /* J2000; zeros for arrays with delays of their own */
} steering;

struct skw_beam {
  skw_array_factor_function *array_factor;
  const dipoles *dipoles;
  size_t count;
  station *stations;
  steering *fields;
};

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Returns the distance of the furthest element through `radius`. */
static skw_status arrange(const skw_array_element *elements, size_t count, skw_element_array *array,
                          double *radius) {
  const size_t padded = (count + SKW_ARRAY_PADDING - 1) / SKW_ARRAY_PADDING * SKW_ARRAY_PADDING;
  *array = (skw_element_array){padded, skw_allocate_zeroed(SKW_ARRAY_ROWS * padded, sizeof(float))};
  if (!array->rows)
    return SKW_ERROR_MEMORY;
  size_t working[2] = {0, 0};
  for (size_t i = 0; i < 2 * count; i++)
    working[i % 2] += elements[i / 2].works[i % 2] != 0;
  *radius = 0;
  for (size_t e = 0; e < count; e++) {
    const skw_array_element *element = &elements[e];
    if (!element->works[0] && !element->works[1])
      continue;
    *radius = fmax(*radius, sqrt(dot(element->offset, element->offset)));
    for (size_t i = 0; i < 3; i++)
      array->rows[i * padded + e] = (float)element->offset[i];
    array->rows[SKW_ARRAY_PATHS * padded + e] = (float)(element->delay * SKW_SPEED_OF_LIGHT);
    for (size_t feed = 0; feed < 2; feed++)
      array->rows[(SKW_ARRAY_WEIGHTS + feed) * padded + e] =
          element->works[feed] ? 1 / (float)working[feed] : 0;
  }
  return SKW_OK;
}

static skw_status build_station(const skw_station_layout *layout, const dipoles *kind, station *own,
                                double *aperture) {
  double radius = 0, tile_radius = 0;
  SKW_TRY(arrange(layout->elements, layout->element_count, &own->elements, &radius));
  SKW_TRY(arrange(layout->tile, layout->tile_count, &own->tile, &tile_radius));
  *aperture = fmax(*aperture, 2 * (radius + tile_radius + 1));
  for (size_t i = 0; i < 3; i++) {
    own->up[i] = layout->axes[2][i];
    for (size_t feed = 0; feed < 2; feed++) {
      const double angle = kind->angles[feed] * SKW_DEGREE;
      own->feeds[feed][i] = cos(angle) * layout->axes[0][i] + sin(angle) * layout->axes[1][i];
    }
  }
  return SKW_OK;
}

static const dipoles *dipoles_of(const skw_beam_input *input) {
  const double top_of_low_band = 100e6;
  if (input->layouts->kind == SKW_STATIONS_LOFAR)
    return input->info->windows->frequencies[0] < top_of_low_band ? &low_band : &high_band;
  return input->layouts->kind == SKW_STATIONS_MWA ? &mwa : &log_periodic;
}

static void close_beam(skw_beam *beam) {
  for (size_t s = 0; beam->stations && s < beam->count; s++) {
    skw_release(beam->stations[s].elements.rows);
    skw_release(beam->stations[s].tile.rows);
  }
  skw_release(beam->stations);
  skw_release(beam->fields);
  skw_release(beam);
}

static skw_status build(const skw_beam_input *input, skw_beam *beam, skw_beam_traits *traits) {
  const skw_station_layouts *layouts = input->layouts;
  beam->stations = skw_allocate_zeroed(layouts->count, sizeof *beam->stations);
  beam->fields = skw_allocate_zeroed(input->info->field_count, sizeof *beam->fields);
  if (!beam->stations || !beam->fields)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < layouts->count; s++)
    SKW_TRY(
        build_station(&layouts->stations[s], beam->dipoles, &beam->stations[s], &traits->aperture));
  for (size_t f = 0; layouts->kind != SKW_STATIONS_MWA && f < input->info->field_count; f++) {
    eraS2c(input->info->fields[f].pointing_ra, input->info->fields[f].pointing_dec,
           beam->fields[f].station);
    eraS2c(layouts->fields[f].tile_ra, layouts->fields[f].tile_dec, beam->fields[f].tile);
  }
  traits->stations_differ = layouts->count > 1;
  (void)snprintf(traits->summary, sizeof traits->summary,
                 "%s, as its array factor and short dipoles over a ground plane; it leaves out %s",
                 beam->dipoles->name, beam->dipoles->omissions);
  return SKW_OK;
}

static skw_status open_beam(const skw_services *services, const skw_beam_input *input,
                            skw_beam **beam, skw_beam_traits *traits) {
  if (!(*beam = skw_allocate(1, sizeof **beam)))
    return SKW_ERROR_MEMORY;
  **beam = (skw_beam){SKW_PICK_VARIANT(services->isa, skw_array_factor), dipoles_of(input),
                      .count = input->layouts->count};
  const skw_status status = build(input, *beam, traits);
  if (status != SKW_OK)
    close_beam(*beam);
  return status;
}

static void apply_array(const skw_beam *beam, const skw_element_array *array,
                        const skw_beam_query *query, const double direction[3],
                        const double steered[3], skw_complex gains[2]) {
  const double apart[] = {direction[0] - steered[0], direction[1] - steered[1],
                          direction[2] - steered[2]};
  const double away[] = {dot(query->to_earth[0], apart), dot(query->to_earth[1], apart),
                         dot(query->to_earth[2], apart)};
  if (array->padded)
    beam->array_factor(array, away, query->frequency / SKW_SPEED_OF_LIGHT, gains);
}

/* A station's axes in J2000, and the dipoles' gain at the zenith. */
typedef struct aspect {
  double feeds[2][3], up[3];
  double phase, zenith; /* of the height, in radians; and its sine */
} aspect;

static aspect aspect_of(const skw_beam *beam, const station *own, const skw_beam_query *query) {
  const double height = beam->dipoles->height;
  aspect seen = {.phase = height > 0 ? 2 * M_PI * height * query->frequency / SKW_SPEED_OF_LIGHT
                                     : M_PI_2};
  seen.zenith = sinf((float)seen.phase);
  for (size_t i = 0; i < 3; i++)
    for (size_t j = 0; j < 3; j++) {
      seen.feeds[0][i] += query->to_earth[j][i] * own->feeds[0][j];
      seen.feeds[1][i] += query->to_earth[j][i] * own->feeds[1][j];
      seen.up[i] += query->to_earth[j][i] * own->up[j];
    }
  return seen;
}

/* A dipole takes the field along itself, less that which the ground reflects. */
static void project(const aspect *seen, const double d[3], double element[4]) {
  const double ground = sinf((float)(seen->phase * dot(seen->up, d))) / seen->zenith;
  const double across = sqrt(d[0] * d[0] + d[1] * d[1]);
  const double east[] = {across > 0 ? -d[1] / across : 0, across > 0 ? d[0] / across : 1, 0};
  const double north[] = {-d[2] * east[1], d[2] * east[0], across};
  for (size_t feed = 0; feed < 2; feed++) {
    element[2 * feed] = ground * dot(seen->feeds[feed], north);
    element[2 * feed + 1] = ground * dot(seen->feeds[feed], east);
  }
}

static void evaluate(const skw_beam *beam, const skw_beam_query *query, skw_complex *jones) {
  const station *own = &beam->stations[query->station];
  const steering *field = &beam->fields[query->field];
  const aspect seen = aspect_of(beam, own, query);
  for (size_t i = 0; i < query->count; i++, jones += 4) {
    const double *direction = query->directions + 3 * i;
    const float risen = dot(seen.up, direction) > 0;
    skw_complex gains[2] = {{risen, 0}, {risen, 0}};
    double element[4] = {1, 0, 0, 1};
    if (query->mode & SKW_BEAM_ARRAY_FACTOR) {
      apply_array(beam, &own->elements, query, direction, field->station, gains);
      apply_array(beam, &own->tile, query, direction, field->tile, gains);
    }
    if (query->mode & SKW_BEAM_ELEMENT)
      project(&seen, direction, element);
    for (size_t e = 0; e < 4; e++)
      jones[e] =
          (skw_complex){gains[e / 2].re * (float)element[e], gains[e / 2].im * (float)element[e]};
  }
}

const skw_beam_model skw_analytic_stations = {SKW_BEAM_ABI, sizeof(skw_beam_model), open_beam,
                                              close_beam, evaluate};

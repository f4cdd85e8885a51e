#include "effects/stations/station_beams.h"

#include <erfa.h>
#include <strings.h>

#include "effects/stations/analytic.h"
#include "effects/stations/slots.h"
#include "math/matrix2.h"
#include "math/units.h"
#include "runtime/memory.h"
#include "runtime/registry.h"
#include "vis/input.h"

static const char plugin_prefix[] = "plugin:", built_in[] = "stations";

/* WSClean's names of element models, for which the built-in one stands in. */
static const char *const element_models[] = {"hamaker", "hamakerlba", "lobes", "oskardipole",
                                             "oskarsphericalwave"};

typedef struct input_beam {
  skw_beam_input input;
  skw_beam *beam;
  skw_beam_traits traits;
  skw_beam_mode central;  /* the part of the beam at the centre that is divided out */
  double (*centres)[3];   /* of each field */
  skw_matrix2 feeds, sky; /* the data's feeds from X and Y; north and east from the data's basis */
} input_beam;

struct skw_station_beams {
  const skw_beam_model *model;
  skw_beam_mode mode;
  bool by_amplitude;
  skw_beam_slots slots;
  size_t input_count;
  input_beam *inputs;
  skw_rotation *frames; /* of each pointing: its rows are where l, m and n point in J2000 */
  char name[SKW_NAME_SIZE];
};

static bool is_plugin(const char *model) {
  return model && strncasecmp(model, plugin_prefix, strlen(plugin_prefix)) == 0;
}

static bool is_element_model(const char *model) {
  for (size_t i = 0; model && i < sizeof element_models / sizeof *element_models; i++)
    if (strcasecmp(model, element_models[i]) == 0)
      return true;
  return false;
}

bool skw_names_station_model(const char *model) {
  return is_plugin(model) || is_element_model(model) || strcasecmp(model, built_in) == 0;
}

/* An array factor alone has no basis on the sky, and so stays in that of the feeds. */
static skw_matrix2 in_basis(const input_beam *own, skw_beam_mode mode, const skw_complex jones[4]) {
  const skw_matrix2 right = mode & SKW_BEAM_ELEMENT ? own->sky : skw_matrix2_adjoint(own->feeds);
  return skw_matrix2_multiply(skw_matrix2_multiply(own->feeds, skw_matrix2_from(jones)), right);
}

static skw_matrix2 normaliser(const skw_station_beams *beams, const input_beam *own,
                              skw_beam_query query) {
  if (own->central == SKW_BEAM_NONE)
    return skw_matrix2_scalar(1);
  skw_complex jones[4];
  query.mode = own->central;
  query.count = 1;
  query.directions = own->centres[query.field];
  beams->model->evaluate(own->beam, &query, jones);
  const skw_matrix2 centre = in_basis(own, query.mode, jones);
  if (!beams->by_amplitude)
    return skw_matrix2_inverse(centre);
  const float power = skw_matrix2_norm(centre) / 2;
  return skw_matrix2_scalar(power > 0 ? 1 / sqrtf(power) : 0);
}

/* False if it is off the sphere. */
static bool find_direction(const skw_rotation *frame, double l, double m, double direction[3]) {
  const double square = l * l + m * m, n = square < 1 ? sqrt(1 - square) : 0;
  const double scale = square < 1 ? 1 : 1 / sqrt(square);
  for (size_t i = 0; i < 3; i++)
    direction[i] =
        scale * (l * frame->matrix[0][i] + m * frame->matrix[1][i] + n * frame->matrix[2][i]);
  return square < 1;
}

static skw_status evaluate(const void *user, const skw_jones_key *key, const skw_lattice *lattice,
                           skw_complex *const jones[]) {
  enum { BATCH = 64 };
  const skw_station_beams *beams = user;
  const input_beam *own = &beams->inputs[key->input];
  const skw_beam_slot *slot =
      &beams->slots
           .items[skw_step_at((skw_steps){beams->slots.count, beams->slots.starts}, key->time)];
  double directions[BATCH][3];
  skw_beam_query query = {.struct_size = sizeof query,
                          .station = own->traits.stations_differ &&
                                             key->station < own->input.info->station_count
                                         ? key->station
                                         : 0,
                          .field = key->field,
                          .time = slot->middle,
                          .frequency = key->frequency,
                          .mode = beams->mode,
                          .directions = directions[0]};
  memcpy(query.to_earth, slot->to_earth, sizeof query.to_earth);
  const skw_matrix2 left = normaliser(beams, own, query);
  const size_t count = lattice->columns * lattice->rows;
  for (size_t first = 0; first < count; first += BATCH) {
    bool in_sky[BATCH];
    skw_complex found[BATCH][4];
    query.count = count - first < BATCH ? count - first : BATCH;
    for (size_t i = 0; i < query.count; i++)
      in_sky[i] =
          find_direction(&beams->frames[key->pointing], lattice->l[(first + i) % lattice->columns],
                         lattice->m[(first + i) / lattice->columns], directions[i]);
    beams->model->evaluate(own->beam, &query, found[0]);
    for (size_t i = 0; i < query.count; i++) {
      const skw_matrix2 product = skw_matrix2_multiply(left, in_basis(own, query.mode, found[i]));
      for (size_t e = 0; e < SKW_JONES_FULL; e++)
        if (jones[e])
          jones[e][first + i] = in_sky[i] ? product.at[e] : (skw_complex){0, 0};
    }
  }
  return SKW_OK;
}

static void find_basis(const skw_set_info *info, input_beam *own) {
  const skw_correlation first = info->windows->correlations[0];
  if (first >= SKW_CORR_RR && first <= SKW_CORR_LL) {
    const float half = (float)M_SQRT1_2;
    own->feeds = (skw_matrix2){{{half, 0}, {0, half}, {half, 0}, {0, -half}}};
    own->sky = skw_matrix2_adjoint(own->feeds);
    return;
  }
  const float c = (float)cos(info->feed_angle), s = (float)sin(info->feed_angle),
              turn = info->mirrored_feeds ? -1 : 1;
  own->feeds = skw_matrix2_scalar(1);
  own->sky = (skw_matrix2){{{c, 0}, {-turn * s, 0}, {s, 0}, {turn * c, 0}}};
}

static skw_beam_mode central_mode(const skw_station_settings *settings, skw_beam_mode mode,
                                  skw_beam_mode applied) {
  if (settings->norm == SKW_NORM_FULL || settings->norm == SKW_NORM_AMPLITUDE)
    return mode;
  if (settings->norm == SKW_NORM_NONE)
    return SKW_BEAM_NONE;
  const bool or_full = settings->differential || settings->norm == SKW_NORM_PREAPPLIED_OR_FULL;
  return applied == SKW_BEAM_NONE && or_full ? mode : applied;
}

static skw_status open_input(const skw_station_beams *beams, skw_context *context,
                             const skw_input *input, const skw_station_settings *settings,
                             input_beam *own) {
  skw_reader *reader = input->reader;
  own->input =
      (skw_beam_input){sizeof own->input, reader->path, reader->info, NULL, settings->coefficients};
  SKW_TRY(skw_reader_stations(reader, input->data_column, &own->input.layouts));
  const skw_station_layouts *layouts = own->input.layouts;
  if (beams->model == &skw_analytic_stations && layouts->kind == SKW_STATIONS_UNKNOWN)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s: no station beam is known for the telescope '%s', since the file has no "
                    "LOFAR_ANTENNA_FIELD, PHASED_ARRAY or MWA_TILE_POINTING",
                    reader->path, reader->info->telescope);
  if (!(own->centres = skw_allocate(reader->info->field_count, sizeof *own->centres)))
    return SKW_ERROR_MEMORY;
  for (size_t f = 0; f < reader->info->field_count; f++)
    eraS2c(layouts->fields ? layouts->fields[f].centre_ra : reader->info->fields[f].pointing_ra,
           layouts->fields ? layouts->fields[f].centre_dec : reader->info->fields[f].pointing_dec,
           own->centres[f]);
  find_basis(reader->info, own);
  own->central = central_mode(settings, beams->mode, layouts->applied);
  own->traits.struct_size = sizeof own->traits;
  skw_beam *beam = NULL;
  const skw_status status =
      beams->model->open(skw_context_services(context), &own->input, &beam, &own->traits);
  if (status != SKW_OK)
    return skw_fail(status, "%s: %s", reader->path, skw_last_error());
  own->beam = beam;
  if (!(own->traits.aperture > 0 && own->traits.aperture < 1e4))
    return skw_fail(SKW_ERROR_INPUT, "%s: the beam model finds a station %g m across", reader->path,
                    own->traits.aperture);
  return SKW_OK;
}

static skw_status choose_model(skw_context *context, const char *model,
                               const skw_station_settings *settings, skw_station_beams *beams) {
  if (is_plugin(model)) {
    (void)snprintf(beams->name, sizeof beams->name, "%s", model);
    return skw_module_load("beam", model + strlen(plugin_prefix), SKW_BEAM_ABI,
                           (const void **)&beams->model);
  }
  beams->model = &skw_analytic_stations;
  (void)snprintf(beams->name, sizeof beams->name, "stations with analytic dipoles");
  if (is_element_model(model))
    skw_log(context, SKW_LOG_WARNING,
            "the element model '%s' needs a plugin: analytic dipoles stand in for it", model);
  if (settings->coefficients)
    skw_log(context, SKW_LOG_WARNING,
            "-mwa-path is for a plugin: the built-in model of a tile is analytic, and reads no "
            "coefficients");
  return SKW_OK;
}

static void log_choice(skw_context *context, const skw_station_beams *beams) {
  static const char *const parts[] = {"nothing", "the array factor", "the element's beam",
                                      "the full beam"};
  for (const input_beam *own = beams->inputs; own < beams->inputs + beams->input_count; own++) {
    if (own > beams->inputs && own->central == own[-1].central &&
        strcmp(own->traits.summary, own[-1].traits.summary) == 0)
      continue;
    skw_log(context, SKW_LOG_INFO, "Primary beam: %s", own->traits.summary);
    skw_log(context, SKW_LOG_INFO, "Applying %s, to data that are corrected for %s%s",
            parts[beams->mode], beams->by_amplitude ? "the amplitude of " : "",
            parts[own->central]);
    /* The MWA's own models are 1 at the zenith too. */
    if (beams->model == &skw_analytic_stations && own->input.layouts->kind != SKW_STATIONS_MWA &&
        beams->mode & ~own->central & SKW_BEAM_ELEMENT)
      skw_log(
          context, SKW_LOG_WARNING,
          "%s is not corrected for the element's beam, so its flux scale rests on analytic dipoles "
          "with a gain of 1 at the zenith; if it is corrected, give -use-differential-lofar-beam",
          own->input.path);
  }
}

static skw_effect describe(const skw_observation *observation, const skw_station_beams *beams) {
  skw_effect effect = {.name = "the stations' beam",
                       .user = beams,
                       .shape = SKW_JONES_FULL,
                       .varies = SKW_VARIES_DIRECTION | SKW_VARIES_POINTING | SKW_VARIES_FREQUENCY |
                                 SKW_VARIES_TIME,
                       .stations = SIZE_MAX,
                       .slots = {beams->slots.count, beams->slots.starts},
                       .evaluate = evaluate};
  for (const input_beam *own = beams->inputs; own < beams->inputs + beams->input_count; own++) {
    effect.aperture = fmax(effect.aperture, own->traits.aperture);
    effect.varies |= own->traits.stations_differ ? SKW_VARIES_STATION : 0;
  }
  effect.width = SKW_SPEED_OF_LIGHT / observation->frequencies[observation->band.channels.end - 1] /
                 effect.aperture;
  effect.bandwidth[0] = effect.bandwidth[1] = 0.5 / effect.width;
  return effect;
}

skw_status skw_station_beams_create(const skw_observation *observation,
                                    const skw_pointings *pointings, const char *model,
                                    const skw_station_settings *settings,
                                    skw_station_beams **created, skw_effect *effect) {
  skw_station_beams *beams = *created = skw_allocate(1, sizeof *beams);
  if (!beams)
    return SKW_ERROR_MEMORY;
  *beams = (skw_station_beams){
      .mode = settings->mode == SKW_STATION_DEFAULT ? SKW_BEAM_FULL : (skw_beam_mode)settings->mode,
      .by_amplitude = settings->norm == SKW_NORM_AMPLITUDE,
      .input_count = observation->input_count,
      .inputs = skw_allocate_zeroed(observation->input_count, sizeof(input_beam)),
      .frames = skw_allocate(pointings->count, sizeof(skw_rotation))};
  if (!beams->inputs || !beams->frames)
    return SKW_ERROR_MEMORY;
  for (size_t p = 0; p < pointings->count; p++)
    beams->frames[p] =
        skw_rotation_from_equator(pointings->items[p].frame_ra, pointings->items[p].frame_dec);
  SKW_TRY(choose_model(observation->context, model, settings, beams));
  for (size_t i = 0; i < beams->input_count; i++)
    SKW_TRY(open_input(beams, observation->context, &observation->inputs[i], settings,
                       &beams->inputs[i]));
  SKW_TRY(skw_beam_slots_find(observation, settings->facet_update, &beams->slots));
  log_choice(observation->context, beams);
  *effect = describe(observation, beams);
  return SKW_OK;
}

void skw_station_beams_destroy(skw_station_beams *beams) {
  if (!beams)
    return;
  for (size_t i = 0; beams->inputs && i < beams->input_count; i++) {
    if (beams->inputs[i].beam)
      beams->model->close(beams->inputs[i].beam);
    skw_release(beams->inputs[i].centres);
  }
  skw_beam_slots_release(&beams->slots);
  skw_release(beams->inputs);
  skw_release(beams->frames);
  skw_release(beams);
}

const char *skw_station_beams_name(const skw_station_beams *beams) {
  return beams->name;
}

#include "effects/facets/regions.h"

#include <stdio.h>
#include <string.h>

#include "math/coordinates.h"
#include "math/frames.h"
#include "math/rotation.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "sky/angles.h"

enum { WORD_SIZE = 64, IN_PIXELS = -1 };

static const char gaps[] = " \t,()";

typedef struct parser {
  const skw_fits_frame *frame;
  skw_regions *regions;
  const char *at; /* in the line */
  int system;     /* an skw_direction_frame, or IN_PIXELS */
  size_t line;
} parser;

/* Of the statement in hand. A word that is too long is cut, and then reads as nothing known. */
static bool next_word(parser *p, char word[WORD_SIZE]) {
  p->at += strspn(p->at, gaps);
  const size_t length = strcspn(p->at, " \t,();#");
  (void)snprintf(word, WORD_SIZE, length < WORD_SIZE ? "%.*s" : "%.*s...",
                 length < WORD_SIZE ? (int)length : WORD_SIZE / 2, p->at);
  p->at += length;
  return length > 0;
}

static skw_status read_degrees(const char *word, skw_status (*read)(const char *, double, double *),
                               double *angle) {
  char plain[WORD_SIZE];
  double number = 0;
  if (strpbrk(word, "eE") && skw_read_number(word, &number)) {
    (void)snprintf(plain, sizeof plain, "%.14f", number);
    word = plain;
  }
  return read(word, SKW_DEGREE, angle);
}

static skw_status project(const parser *p, char words[2][WORD_SIZE], skw_place *place) {
  double longitude = 0, latitude = 0;
  SKW_TRY(read_degrees(words[0],
                       p->system == SKW_DIRECTION_GALACTIC ? skw_read_longitude : skw_read_ra,
                       &longitude));
  SKW_TRY(read_degrees(words[1], skw_read_dec, &latitude));
  const skw_j2000 sky = skw_j2000_from((skw_direction_frame)p->system, longitude, latitude);
  const skw_rotation seen = skw_rotation_between(sky.ra, sky.dec, p->frame->ra, p->frame->dec);
  if (!(seen.matrix[2][2] > 0))
    return skw_fail(SKW_ERROR_INPUT, "%s %s is 90 degrees or more from the phase centre", words[0],
                    words[1]);
  *place = (skw_place){skw_pixel_x(&p->frame->geometry, seen.matrix[0][2]),
                       skw_pixel_y(&p->frame->geometry, seen.matrix[1][2])};
  return SKW_OK;
}

static skw_status next_place(parser *p, skw_place *place, bool *found) {
  char words[2][WORD_SIZE];
  if (!(*found = next_word(p, words[0])))
    return SKW_OK;
  if (!next_word(p, words[1]))
    return skw_fail(SKW_ERROR_INPUT, "'%s' has no second coordinate", words[0]);
  if (p->system != IN_PIXELS)
    return project(p, words, place);
  if (!skw_read_number(words[0], &place->x) || !skw_read_number(words[1], &place->y) ||
      fmax(fabs(place->x), fabs(place->y)) > 1e9)
    return skw_fail(SKW_ERROR_INPUT, "%s %s is not a pixel", words[0], words[1]);
  *place = (skw_place){place->x - 1, place->y - 1};
  return SKW_OK;
}

static skw_status add_vertex(skw_regions *regions, skw_place place) {
  if (regions->vertex_count == SKW_MAX_VERTICES)
    return skw_fail(SKW_ERROR_INPUT, "there are more than %d vertices", SKW_MAX_VERTICES);
  skw_place *longer = skw_grow(regions->vertices, regions->vertex_count + 1, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  regions->vertices = longer;
  regions->vertices[regions->vertex_count++] = place;
  return SKW_OK;
}

static skw_status read_polygon(parser *p) {
  skw_regions *regions = p->regions;
  if (regions->count == SKW_MAX_FACETS)
    return skw_fail(SKW_ERROR_INPUT, "there are more than %d facets", SKW_MAX_FACETS);
  skw_region added = {.line = p->line, .first = regions->vertex_count};
  for (bool found = true; found; added.count += found) {
    skw_place place = {0};
    SKW_TRY(next_place(p, &place, &found));
    SKW_TRY(found ? add_vertex(regions, place) : SKW_OK);
  }
  if (added.count < 3)
    return skw_fail(SKW_ERROR_INPUT, "a polygon needs three vertices, and this has %zu",
                    added.count);
  regions->items[regions->count++] = added;
  return SKW_OK;
}

static skw_status read_point(parser *p) {
  skw_region *last = p->regions->count ? &p->regions->items[p->regions->count - 1] : NULL;
  if (!last || last->has_point)
    return skw_fail(SKW_ERROR_INPUT,
                    "a point gives the direction of the polygon just before it, and there is none");
  SKW_TRY(next_place(p, &last->point, &last->has_point));
  if (!last->has_point || next_word(p, (char[WORD_SIZE]){0}))
    return skw_fail(SKW_ERROR_INPUT, "a point has two coordinates");
  return SKW_OK;
}

static skw_status read_statement(parser *p) {
  static const struct {
    const char *names;
    int system;
  } systems[] = {{"fk5 j2000 icrs", SKW_DIRECTION_J2000},
                 {"fk4 b1950", SKW_DIRECTION_B1950},
                 {"galactic", SKW_DIRECTION_GALACTIC},
                 {"image physical", IN_PIXELS}};
  char word[WORD_SIZE];
  if (!next_word(p, word))
    return SKW_OK;
  for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
    if (skw_is_one_of(word, systems[i].names)) {
      p->system = systems[i].system;
      return SKW_OK;
    }
  if (skw_is_one_of(word, "polygon +polygon"))
    return read_polygon(p);
  if (skw_is_one_of(word, "point +point"))
    return read_point(p);
  if (!skw_is_one_of(word, "global text"))
    return skw_fail(SKW_ERROR_INPUT,
                    "'%s' is not polygon, point, or one of the systems fk5, icrs, fk4, galactic "
                    "and image",
                    word);
  p->at += strlen(p->at);
  return SKW_OK;
}

skw_status skw_regions_read(const char *path, const skw_fits_frame *frame, skw_regions *regions) {
  *regions = (skw_regions){.items = skw_allocate(SKW_MAX_FACETS, sizeof *regions->items)};
  skw_lines lines = {0};
  parser p = {frame, regions, .system = SKW_DIRECTION_J2000};
  skw_status status = regions->items ? skw_lines_open(path, &lines) : SKW_ERROR_MEMORY;
  while (status == SKW_OK && (p.at = skw_lines_next(&lines)))
    for (p.line = lines.number; status == SKW_OK && *p.at && *p.at != '#'; p.at += *p.at == ';')
      status = skw_lines_blame(&lines, read_statement(&p));
  skw_lines_close(&lines);
  if (status == SKW_OK && regions->count == 0)
    return skw_fail(SKW_ERROR_INPUT, "%s has no polygon", path);
  return status;
}

void skw_regions_release(skw_regions *regions) {
  skw_release(regions->items);
  skw_release(regions->vertices);
  *regions = (skw_regions){0};
}

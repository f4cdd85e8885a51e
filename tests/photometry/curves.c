#include "photometry/curves.h"

#include <stdlib.h>

#include "math/units.h"

const char *write_catalogue(const char *name, const spot *spots, size_t count) {
  const skw_simulation centre = skw_simulation_defaults();
  skw_text text = {0};
  skw_text_print(&text, "name,ra_deg,dec_deg,flux_jy\n");
  for (size_t i = 0; i < count; i++) {
    skw_source source;
    skw_source_place(&source, centre.ra, centre.dec, (0.5 * WIDTH - spots[i].x) * 10 * ARCSEC,
                     (spots[i].y - 0.5 * HEIGHT) * 10 * ARCSEC);
    skw_text_print(&text, "s%zu,%.10f,%.10f,%s\n", i, skw_degrees(source.ra),
                   skw_degrees(source.dec),
                   isnan(spots[i].flux) ? "" : test_format("%g", spots[i].flux));
  }
  ASSERT_OK(skw_text_save(&text, test_path(name)));
  return test_path(name);
}

skw_simulation short_track(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.step = 1800;
  simulation.channels = 2;
  return simulation;
}

void observe_catalogue(const char *name, const skw_simulation *simulation, const char *catalogue) {
  skw_sky sky = {0};
  ASSERT_OK(skw_sky_read(catalogue, &sky));
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), simulation, &sky, test_path(name)));
  skw_sky_release(&sky);
}

table read_table(const char *name) {
  size_t size = 0, count = 0;
  char *text = test_read_file(test_path(name), &size);
  cr_assert_not_null(text, "there is no %s", name);
  table found = {.cells = (char **)test_allocate(size, sizeof(char *))};
  for (char *line = NULL; *(line = strsep(&text, "\n")); found.rows++) {
    while (line)
      found.cells[count++] = strsep(&line, ",");
    found.columns = found.rows == 0 ? count : found.columns;
    cr_assert_eq(count, (found.rows + 1) * found.columns);
  }
  found.rows--;
  return found;
}

const char *cell(table from, size_t row, const char *title) {
  size_t column = 0;
  while (column < from.columns && strcmp(from.cells[column], title) != 0)
    column++;
  cr_assert(column < from.columns && row < from.rows, "no %s in row %zu", title, row);
  return from.cells[(row + 1) * from.columns + column];
}

double number(table from, size_t row, const char *title) {
  const char *text = cell(from, row, title);
  return *text ? strtod(text, NULL) : NAN;
}

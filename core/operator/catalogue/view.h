/* A source list as one field sees it, over one range of frequencies and in one polarisation. */
#ifndef SKW_OPERATOR_CATALOGUE_VIEW_H
#define SKW_OPERATOR_CATALOGUE_VIEW_H

#include "devices/transform.h"
#include "operator/catalogue/catalogue.h"

enum { SKW_VIEW_POINTS = 24, SKW_VIEW_TERMS = 20 };

/* Each source takes one of these ways to the samples. */
typedef enum skw_route {
  SKW_ROUTE_NONE,     /* it is dark, or behind the field */
  SKW_ROUTE_CHANNELS, /* summed at every channel */
  SKW_ROUTE_NODES,    /* summed at the nodes of a packing */
  SKW_ROUTE_GRID      /* drawn, and predicted at those nodes */
} skw_route;

typedef struct skw_seen_source {
  skw_component component;
  skw_route route;
  int term_count;               /* 0 if the apparent flux is too rough for a series */
  double band;                  /* its series varies no faster than exp(i band t) */
  float series[SKW_VIEW_TERMS]; /* Chebyshev, in the t of skw_view_variable */
} skw_seen_source;

typedef struct skw_view {
  skw_context *context;
  const skw_catalogue_request *request;
  skw_seen_source *sources; /* one for each of the sky's */
  size_t pointing;
  bool smooth;         /* the effects are, in frequency */
  int stokes;          /* 0 to 3 for I, Q, U and V */
  double middle, half; /* of the wavenumbers */
} skw_view;

/* From -1 at the lowest wavenumber to 1 at the highest. */
static inline double skw_view_variable(const skw_view *view, double wavenumber) {
  return view->half > 0 ? (wavenumber - view->middle) / view->half : 0;
}

/* Fills the sources for ascending wavenumbers. The smooth ones take the route of the nodes. */
skw_status skw_view_aim(skw_view *view, const skw_slab *slab, const skw_block *block, int stokes);
size_t skw_view_count(const skw_view *view, skw_route route);
/* The apparent flux of one source at each of the block's channels. */
skw_status skw_view_fluxes(const skw_view *view, size_t source, const skw_block *block,
                           float *fluxes);

/* direct.c. Sums the sources of one route. Unless it is `adding`, it replaces the values. */
skw_status skw_view_sum(const skw_view *view, skw_route route, const skw_coordinates *coordinates,
                        bool adding, skw_complex *values);

/* gridded.c. Moves to the grid those points for which that is cheaper, and replaces the values by
 * their prediction. If it moves none, it leaves the values alone. */
skw_status skw_view_grid(skw_view *view, const skw_coordinates *coordinates, skw_complex *values);

#endif

/* Sorts rows into classes by length, and keeps a scheme for each class and list of channels. */
#ifndef SKW_GRIDDING_COMPRESS_COMPRESSOR_H
#define SKW_GRIDDING_COMPRESS_COMPRESSOR_H

#include "gridding/compress.h"
#include "gridding/compress/scheme.h"

/* Rows of the last class keep their channels. */
enum { SKW_ROW_CLASSES = 128, SKW_CLASS_UNCOMPRESSED = SKW_ROW_CLASSES - 1 };

typedef struct skw_channel_list {
  struct skw_channel_list *next;
  size_t channels;
  double *wavenumbers;
  double width; /* from the lowest wavenumber to the highest */
  skw_scheme schemes[SKW_ROW_CLASSES];
} skw_channel_list;

struct skw_compressor {
  const skw_services *services;
  skw_compression compression;
  /* Over the image, the largest |l|, |m| and 1 - n; then the range of each. */
  double extreme[3], range[3];
  double factor_delay;
  bool nested;
  double slopes[2]; /* of 1 - n, where the values are phased to */
  skw_bases bases;
  skw_channel_list *lists;
};

skw_status skw_channel_list_create(const skw_block *rows, skw_channel_list **list);
/* NULL is fine. */
void skw_channel_list_destroy(skw_channel_list *list);

/* One that the compressor keeps. */
skw_status skw_compressor_list(skw_compressor *compressor, const skw_block *rows,
                               skw_channel_list **list);
/* For a phase that turns so often from one end of a list to the other. */
int skw_class_of_turns(double turns);
int skw_compressor_class(const skw_compressor *compressor, const skw_channel_list *list,
                         const double uvw[3]);
skw_status skw_compressor_scheme(skw_compressor *compressor, skw_channel_list *list, int row_class,
                                 const skw_scheme **scheme);

#endif

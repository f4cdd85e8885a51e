/* The file of -aterm-config: lines of `key = value`, as WSClean takes them. */
#ifndef SKW_EFFECTS_ATERMS_CONFIG_H
#define SKW_EFFECTS_ATERMS_CONFIG_H

#include "io/text.h"

enum { SKW_MAX_ATERMS = 8 };

typedef enum skw_aterm_kind { SKW_ATERM_TEC, SKW_ATERM_DIAGONAL } skw_aterm_kind;

typedef struct skw_aterm_files {
  skw_aterm_kind kind;
  size_t count;
  const char *paths; /* one after another, each with its terminating zero */
} skw_aterm_files;

typedef struct skw_aterm_config {
  bool beam;
  size_t term_count; /* of those that come from files */
  skw_aterm_files terms[SKW_MAX_ATERMS];
  skw_text idle_keys; /* those that have no effect, each after a space */
  skw_text words;     /* private */
} skw_aterm_config;

/* Release it even after a failure. */
skw_status skw_aterm_config_read(const char *path, skw_aterm_config *config);
void skw_aterm_config_release(skw_aterm_config *config);

#endif

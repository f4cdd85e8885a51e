/* The cleaned planes' models, kept until the model column is written. Only their occupied parts are
 * kept: in memory as far as they fit, and then in a file that has no name. */
#ifndef SKW_OPERATOR_PENDING_MODELS_H
#define SKW_OPERATOR_PENDING_MODELS_H

#include "operator/prediction.h"

typedef struct skw_pending_models skw_pending_models;

typedef struct skw_pending_settings {
  size_t pixels, terms;
  size_t response_size; /* of a plane's response, if the models hold it as a factor */
  size_t bytes;         /* of memory */
  const char *beside;   /* a path in the folder for the file */
} skw_pending_settings;

/* For this rank's planes. Destroy it even after a failure. */
skw_status skw_pending_models_create(const skw_observation *observation,
                                     const skw_pending_settings *settings,
                                     skw_pending_models **created);
void skw_pending_models_destroy(skw_pending_models *models);

/* Any thread may call these, once for each term and channel. A term that is not put is empty. */
skw_status skw_pending_models_put(skw_pending_models *models, skw_context *context,
                                  skw_model_index index, const float *pixels);
skw_status skw_pending_models_put_response(skw_pending_models *models, size_t interval,
                                           size_t channel, const float *response);

/* The memory that they have taken. */
size_t skw_pending_models_bytes(const skw_pending_models *models);
skw_model_source skw_pending_models_source(skw_pending_models *models);

#endif

/* A transform on a test problem, with the direct sums to hold it to. */
#ifndef SKW_TESTS_RIG_H
#define SKW_TESTS_RIG_H

#include "devices/problem.h"
#include "devices/share.h"
#include "runtime/fake/fake.h"
#include "support/support.h"

/* Puts the fake backend of this name on the plugin path, and returns its controls. */
fake_machine *fake_install(const char *name);

typedef struct rig {
  const skw_processor *primary;
  skw_problem problem;
  skw_transform *transform;
  skw_attachment *values, *weights;
  skw_mirror model;
  skw_buffer *image;
} rig;

enum { RIG_WIDTH = 96, RIG_HEIGHT = 128, RIG_SAMPLES = 3000 };

/* Call rig_close whatever it returns. */
skw_status rig_open(rig *self, skw_context *context);
void rig_close(rig *self);

/* Each fails the test if the pass succeeds with a wrong result. */
skw_status rig_image(rig *self);
skw_status rig_residual(rig *self); /* added to an image */
skw_status rig_predict(rig *self);
skw_status rig_components(rig *self);

/* Opens a rig, runs all of those, and closes it. */
skw_status rig_run(skw_context *context);

/* Gives the workers these throughputs, so that no test depends on a clock. */
void rig_set_speeds(skw_context *context, const double *speeds);

#endif

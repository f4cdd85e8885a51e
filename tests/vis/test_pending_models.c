/* Models that wait for the model column. */
#include "operator/pending_models.h"
#include "rig.h"

enum { PIXELS = 48 * 40, CHANNELS = 6 };

Test(pending_models, come_back_whole_from_memory_and_from_the_file) {
  rig r = {.paths = {made_set_write(made_set_create((made_shape){0}), "a.ms")},
           .selection.channels_out = CHANNELS};
  ASSERT_OK(rig_open(&r));
  const skw_pending_settings settings = {PIXELS, 1, 0, 2 * sizeof(float) * PIXELS,
                                         test_path("model")};
  skw_pending_models *models = NULL;
  ASSERT_OK(skw_pending_models_create(r.observation, &settings, &models));
  static float pixels[CHANNELS][PIXELS];
  for (size_t c = 1; c < CHANNELS; c++) {
    for (size_t i = 0; i < PIXELS; i += c * c * c)
      pixels[c][PIXELS - 1 - i] = (float)(i + c);
    ASSERT_OK(skw_pending_models_put(models, r.context, (skw_model_index){0, c, 0, 0}, pixels[c]));
  }
  cr_assert_leq(skw_pending_models_bytes(models), settings.bytes);
  cr_assert_str_eq(test_shell_ok("ls -A").out, "a.ms\n");
  const skw_model_source source = skw_pending_models_source(models);
  for (size_t c = 0; c < CHANNELS; c++) {
    float *found = NULL;
    ASSERT_OK(source.read(source.user, r.context, (skw_model_index){0, c, 0, 0}, &found));
    cr_assert(c ? found && skw_relative_error(found, pixels[c], PIXELS) == 0 : !found, "%zu", c);
    skw_release(found);
  }
  skw_pending_models_destroy(models);
  rig_close(&r);
}

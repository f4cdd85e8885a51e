/* Sharing work among devices, and fitting it into their memory. */
#include "runtime/rig.h"

static skw_context *fake_context(const char *gpu_memory) {
  return test_context_with((skw_context_options){.backend = "fake", .gpu_memory = gpu_memory});
}

Test(scheduler, the_cpu_reads_arrays_in_place) {
  rig self;
  ASSERT_OK(rig_open(&self, test_context()));
  cr_assert(!skw_transform_needs_inputs(self.transform) && self.model.shared);
  ASSERT_OK(rig_image(&self));
  self.problem.values[1].re += 100;
  ASSERT_OK(rig_image(&self));
  rig_close(&self);
  ASSERT_OK(rig_run(test_context()));
}

Test(scheduler, one_device_gets_each_array_once) {
  const fake_card *card = fake_install("fake")->cards;
  rig self;
  ASSERT_OK(rig_open(&self, fake_context(NULL)));
  cr_assert(skw_transform_needs_inputs(self.transform));
  const skw_pass pass = {self.values, self.weights, self.model.buffer, self.image, 1, false, false};
  const uint64_t before = card->uploaded;
  for (int cycle = 0; cycle < 3; cycle++)
    ASSERT_OK(skw_transform_residual(self.transform, &pass));
  cr_assert_eq(card->uploaded - before, RIG_SAMPLES * (sizeof(skw_complex) + sizeof(float)));
  cr_assert(card->downloaded == 0 && card->plans == 1);

  self.problem.values[1].re += 100;
  skw_transform_refresh(self.transform, self.values);
  ASSERT_OK(rig_image(&self));
  rig_close(&self);
}

Test(scheduler, mixed_devices_share_by_throughput) {
  fake_machine *machine = fake_install("fake");
  machine->count = 2;
  skw_context *context = test_context_with((skw_context_options){.devices = "fake:0,fake:1,cpu"});
  rig_set_speeds(context, (double[]){5e6, 3e6, 2e6});
  rig self;
  ASSERT_OK(rig_open(&self, context));
  ASSERT_OK(rig_image(&self));
  cr_assert_eq(machine->cards[0].samples_planned, RIG_SAMPLES / 2);
  cr_assert_eq(machine->cards[1].samples_planned, RIG_SAMPLES * 3 / 10);
  cr_assert_eq(machine->cards[1].downloaded, sizeof(float) * RIG_WIDTH * RIG_HEIGHT);
  rig_close(&self);
  ASSERT_OK(rig_run(context));
  cr_assert_str_eq(skw_device_summary(context), "fake:0, fake:1, cpu");
}

Test(scheduler, devices_are_timed_and_later_rebalanced) {
  fake_install("fake")->count = 2;
  rig self;
  ASSERT_OK(rig_open(&self, fake_context(NULL)));
  ASSERT_CONTAINS(test_log(), "fake:1 grids");
  rig_set_speeds(self.primary->context, (double[]){1e6, 1e6});
  ASSERT_OK(skw_transform_divide(self.transform));
  self.transform->shares[0].seconds = 1;
  self.transform->shares[1].seconds = 4;
  ASSERT_OK(rig_image(&self));
  cr_assert_eq(self.transform->shares[0].end, RIG_SAMPLES * 4 / 5);
  rig_close(&self);
}

Test(scheduler, a_far_slower_device_gets_nothing) {
  const fake_card *card = fake_install("fake")->cards;
  skw_context *context = test_context_with((skw_context_options){.devices = "cpu,fake"});
  rig_set_speeds(context, (double[]){1e6, 1e4});
  ASSERT_OK(rig_run(context));
  cr_assert_eq(card->plans, 0);
  ASSERT_CONTAINS(test_log(), "fake:0 gets no samples");
}

Test(scheduler, an_image_larger_than_the_device_goes_in_strips) {
  const fake_card *card = fake_install("fake")->cards;
  ASSERT_OK(rig_run(fake_context("150kB")));
  ASSERT_CONTAINS(test_log(), "fake:0 has too little memory for the images");
  ASSERT_CONTAINS(test_log(), "fake:0 takes 2 batches of samples on 8 strips");
  cr_assert(card->limit == 150UL * 1024 && card->peak <= card->limit);
  cr_assert_null(strstr(test_log(), "ran out"));
}

Test(scheduler, the_default_leaves_a_tenth_and_an_8192_image_fits_in_8_gb) {
  fake_install("fake")->cards[0].memory = 8ULL << 30;
  skw_context *context = fake_context(NULL);
  const skw_processor *primary = NULL;
  skw_expect_images(context, 8192, 8192);
  ASSERT_OK(skw_primary(context, &primary));
  cr_assert_str_eq(primary->label, "fake:0");
  cr_assert_eq(primary->memory_limit, (uint64_t)(0.9 * 0x1p33));
  skw_transform plan = {.geometry = {.width = 8192, .height = 8192}};
  skw_share share = {
      .transform = &plan, .worker = skw_context_pool(context)->workers, .end = 20000000};
  skw_share_fit(&share);
  cr_assert(skw_share_is_whole(&share));
  share.end = 1000000000;
  skw_share_fit(&share);
  cr_assert(share.batches > 1 && share.strips <= 2);
}

Test(scheduler, running_out_of_memory_means_smaller_pieces) {
  fake_card *card = fake_install("fake")->cards;
  card->taken_by_others = (4 << 20) - 200000;
  ASSERT_OK(rig_run(fake_context("4MB")));
  ASSERT_CONTAINS(test_log(), "fake:0 ran out of memory; trying");
}

Test(scheduler, any_one_allocation_may_fail) {
  fake_card *card = fake_install("fake")->cards;
  skw_context *context = fake_context(NULL);
  /* The first two are the caller's own images. */
  for (int allocation = 3; allocation <= 7; allocation++) {
    card->allocations_to_failure = allocation;
    ASSERT_OK(rig_run(context));
    cr_assert(card->allocations_to_failure == 0 && card->used == 0);
  }
}

Test(scheduler, a_device_with_no_room_at_all_is_an_error) {
  fake_install("fake");
  ASSERT_FAILS(rig_run(fake_context("1kB")), SKW_ERROR_MEMORY, "fake:0: the fake device is full");
}

Test(scheduler, transforms_take_turns_on_a_full_device) {
  fake_card *card = fake_install("fake")->cards;
  card->taken_by_others = (4 << 20) - 600000;
  skw_context *context = fake_context("4MB");
  rig first, second;
  ASSERT_OK(rig_open(&first, context));
  ASSERT_OK(rig_open(&second, context));
  ASSERT_OK(rig_image(&first));
  ASSERT_OK(rig_image(&second));
  cr_assert_eq(card->plans, 4);
  cr_assert_null(strstr(test_log(), "ran out"));
  rig_close(&first);
  rig_close(&second);
}

Test(scheduler, missing_groups_run_on_the_cpu) {
  fake_machine *machine = fake_install("fake");
  const skw_backend whole = *machine->table;
  machine->table->clean = NULL;
  ASSERT_OK(rig_run(fake_context(NULL)));
  ASSERT_CONTAINS(test_log(), "Cleaning and FFTs run on the cpu backend");
  cr_assert_eq(machine->cards->samples_planned, RIG_SAMPLES);

  *machine->table = whole;
  machine->table->gridder = NULL;
  machine->table->predict = NULL;
  ASSERT_OK(rig_run(fake_context(NULL)));
  ASSERT_CONTAINS(test_log(), "Gridding and prediction run on the cpu backend");
}

Test(scheduler, cancelling_is_not_a_device_failure) {
  fake_install("fake");
  skw_context *context =
      test_context_with((skw_context_options){.backend = "fake", .idg_mode = "hybrid"});
  rig_set_speeds(context, (double[]){1e6, 1e6});
  skw_context_cancel(context);
  ASSERT_FAILS(rig_run(context), SKW_ERROR_CANCELLED, "interrupted");
  cr_assert_str_eq(skw_device_summary(context), "fake:0, cpu");
}

Test(scheduler, a_card_works_alone_where_sharing_would_cost_more_than_it_saves) {
  fake_machine *machine = fake_install("fake");
  machine->count = 2;
  skw_context *context = fake_context(NULL);
  rig_set_speeds(context, (double[]){1e9, 1e9});
  ASSERT_OK(rig_run(context));
  cr_assert(machine->cards[0].plans == 1 && machine->cards[1].plans == 0);
}

/* How many plans the card made, of one in single precision and one in double. */
static size_t plans_on_a_card_that_refuses(uint64_t features) {
  fake_card *card = fake_install("fake")->cards;
  card->refused_features = features;
  skw_context *context = fake_context(NULL);
  rig self;
  ASSERT_OK(rig_open(&self, context));
  skw_transform_destroy(self.transform);
  ASSERT_OK(skw_transform_create(context, &self.problem.geometry, 1e-9, &self.problem.coordinates,
                                 NULL, (skw_gridding){.method = SKW_GRIDDING_DOUBLE},
                                 &self.transform));
  ASSERT_OK(skw_transform_attach_values(self.transform, self.problem.values, &self.values));
  ASSERT_OK(skw_transform_attach_weights(self.transform, self.problem.weights, &self.weights));
  ASSERT_OK(rig_image(&self));
  ASSERT_OK(rig_residual(&self));
  ASSERT_OK(rig_predict(&self));
  rig_close(&self);
  return card->plans;
}

Test(scheduler, the_cpu_does_double_precision_for_a_device_that_refuses_it) {
  cr_assert_eq(plans_on_a_card_that_refuses(SKW_FEATURE_DOUBLE), 1);
  ASSERT_CONTAINS(test_log(), "double precision runs on the cpu backend, since fake:0 lacks it");
}

Test(scheduler, a_device_that_has_double_precision_does_it) {
  cr_assert_eq(plans_on_a_card_that_refuses(0), 2);
  cr_assert_null(strstr(test_log(), "lacks it"));
}

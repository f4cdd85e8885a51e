#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "io/text.h"
#include "job/fixture.h"
#include "skyweft/skyweft.h"

TestSuite(api, .init = observe_two_points);

typedef struct listener {
  skw_job *job;
  const char *names, *header;
  float peak;
  double progress;
  bool cancels;
  skw_status answer;
} listener;

static skw_status take_image(void *user, const skw_job_image *found) {
  listener *self = user;
  self->names = test_format("%s%s ", self->names ? self->names : "", found->name);
  self->header = test_format("%s", found->header);
  self->peak = found->pixels[60 * found->width + 40];
  if (self->cancels)
    skw_job_cancel(self->job);
  return self->answer;
}

static void take_progress(void *user, const char *stage, double done, double total) {
  if (strcmp(stage, SKW_STAGE_WHOLE_JOB) == 0)
    ((listener *)user)->progress = done / total;
}

static skw_status run(listener *self) {
  const char *arguments[] = {"-size",
                             "128",
                             "96",
                             "-scale",
                             "10asec",
                             "-niter",
                             "200",
                             "-mgain",
                             "0.9",
                             "-j",
                             "2",
                             "-backend",
                             "cpu",
                             "-no-update-model-required",
                             "-name",
                             test_path("p"),
                             test_path("a.ms")};
  const skw_job_options options = {.struct_size = sizeof options,
                                   .progress = take_progress,
                                   .image = take_image,
                                   .user = self,
                                   .no_fits_files = 1};
  SKW_TRY(skw_job_create(sizeof arguments / sizeof *arguments, arguments, &options, &self->job));
  return skw_job_run(self->job);
}

Test(api, a_job_hands_back_arrays_headers_and_statistics) {
  listener self = {0};
  ASSERT_OK(run(&self));
  cr_assert_str_eq(self.names, "psf dirty residual model image ");
  cr_assert_str_eq(list_files("*"), "a.ms ");
  cr_assert_float_eq(self.peak, 2, 2e-3);
  cr_assert_eq(self.progress, 1);
  ASSERT_CONTAINS(self.header, "CTYPE1  = 'RA---SIN'");
  const skw_job_result *result = skw_job_results(self.job);
  cr_assert_eq(result->samples_used, 8832);
  cr_assert_eq(result->main_plane->peak, self.peak);
  cr_assert_float_eq(result->main_plane->model_flux, 2.5, 0.01);
  ASSERT_CONTAINS(result->json, "\"peak_x\": 40");
  ASSERT_FAILS(skw_job_run(self.job), SKW_ERROR_ARGUMENT, "only once");
  skw_job_destroy(self.job);
}

Test(api, a_callback_can_cancel_or_fail_the_job) {
  listener cancels = {.cancels = true}, fails = {.answer = SKW_ERROR_MEMORY};
  ASSERT_FAILS(run(&cancels), SKW_ERROR_CANCELLED, "");
  ASSERT_FAILS(run(&fails), SKW_ERROR_MEMORY, "callback failed on psf");
  cr_assert_str_eq(cancels.names, "psf ");
  cr_assert_null(skw_job_results(cancels.job));
  skw_job_destroy(cancels.job);
  skw_job_destroy(fails.job);
}

typedef struct hearer {
  skw_text log, notices;
  pthread_t caller;
  atomic_int inside, overlaps, images, strays;
} hearer;

static void linger(hearer *self, useconds_t microseconds) {
  self->overlaps += self->inside++ > 0;
  (void)usleep(microseconds);
  self->inside--;
}

static void hear_log(void *user, skw_log_level level, const char *message) {
  linger(user, 100);
  skw_text_print(&((hearer *)user)->log, "%d %s\n", level, message);
}

static void hear_notice(void *user, const char *message) {
  skw_text_print(&((hearer *)user)->notices, "%s\n", message);
}

static void hear_progress(void *user, const char *stage, double done, double total) {
  (void)stage, (void)done, (void)total;
  linger(user, 100);
}

static skw_status hear_image(void *user, const skw_job_image *found) {
  (void)found;
  hearer *self = user;
  self->images++;
  self->strays += !pthread_equal(pthread_self(), self->caller);
  linger(self, 5000);
  return SKW_OK;
}

/* Four small planes, on two threads. */
static void overhear(hearer *self, size_t struct_size, const char *flag) {
  const char *arguments[32];
  int count = 0;
  char *rest = test_format("-size 64 64 -scale 10asec -intervals-out 4 -j 2 -backend cpu -reorder "
                           "-aterm-kernel-size 8 %s",
                           flag);
  while (rest)
    arguments[count++] = strsep(&rest, " ");
  arguments[count++] = test_path("a.ms");
  const skw_job_options options = {struct_size, hear_log, hear_progress,        hear_image,
                                   self,        1,        .notice = hear_notice};
  self->caller = pthread_self();
  skw_job *job = NULL;
  ASSERT_OK(skw_job_create(count, arguments, &options, &job));
  ASSERT_OK(skw_job_run(job));
  skw_job_destroy(job);
}

Test(api, settings_without_effect_go_to_notice_or_else_to_the_log) {
  hearer today = {0}, older = {0}, quiet = {0};
  overhear(&today, sizeof(skw_job_options), "-log-time");
  cr_assert_str_eq(today.notices.chars,
                   "Accepted, with no effect: -reorder\n"
                   "Without screens, this has no effect: -aterm-kernel-size\n");
  cr_assert_null(strstr(today.log.chars, "no effect"));
  overhear(&older, offsetof(skw_job_options, notice), "-make-psf");
  ASSERT_CONTAINS(older.log.chars,
                  test_format("%d Accepted, with no effect: -reorder\n", SKW_LOG_INFO));
  overhear(&quiet, sizeof(skw_job_options), "-quiet");
  cr_assert(!older.notices.chars && !quiet.notices.chars && !quiet.log.chars);
  skw_text_release(&today.notices);
  skw_text_release(&today.log);
  skw_text_release(&older.log);
}

Test(api, callbacks_take_turns_and_images_come_on_the_callers_thread) {
  hearer self = {0};
  overhear(&self, sizeof(skw_job_options), "-make-psf");
  cr_assert_eq(self.images, 12);
  cr_assert_eq(self.overlaps, 0);
  cr_assert_eq(self.strays, 0);
  skw_text_release(&self.notices);
  skw_text_release(&self.log);
}

Test(api, the_report_is_valid_json_and_a_page_that_keeps_names_as_text) {
  image(FRAME CLEAN "-channels-out 2 -join-channels -report -name '<i>\"\xe9' a.ms");
  test_shell_ok("mv ./*-report.json r.json; mv ./*-report.html r.html");
  const test_result read = test_shell_ok("python3 -c \"import json; r = json.load(open('r.json', "
                                         "encoding='utf-8')); m = r['main_plane']; "
                                         "print(m['channel'], round(m['peak_jy'], 2), "
                                         "len(r['planes']), len(r['files']), r['files'][0][:4])\"");
  cr_assert_str_eq(read.out, "MFS 2.0 3 17 <i>\"\n");
  const char *page = test_read_file(test_path("r.html"), NULL);
  cr_assert(!strstr(page, "<i>") && !strstr(page, "http"));
  ASSERT_CONTAINS(page, "<h1>&#60;i&#62;&#34;&#233;</h1>");
  ASSERT_CONTAINS(page, "<style>\n:root {");
  cr_assert(!strchr(strstr(page, "</style>"), '{') && !strstr(page, "<!--"), "a slot is unfilled");
  ASSERT_CONTAINS(page, "<polyline");
  cr_assert_str_eq(test_shell("grep -c 'data:image/png;base64,iVBORw0KGgo' r.html").out, "4\n");
}

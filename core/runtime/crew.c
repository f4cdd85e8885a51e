#include "runtime/crew.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "runtime/plain_locale.h"
#include "runtime/spans.h"

typedef struct skw_crew_member {
  struct skw_crew_member *next;
  skw_context *context;
  skw_status (*work)(void *user);
  void *user;
  int span;
  pthread_t thread;
} member;

static void report(skw_context *context, skw_status status) {
  skw_halt *halt = skw_context_halt(context);
  if (status != SKW_OK && atomic_compare_exchange_strong(&halt->status, &(skw_status){0}, status))
    (void)snprintf(halt->message, sizeof halt->message, "%s", skw_last_error());
}

static void *run_member(void *user) {
  const member *self = user;
  (void)skw_plain_locale_enter();
  skw_span_adopt(self->context, self->span);
  report(self->context, self->work(self->user));
  return NULL;
}

skw_crew skw_crew_begin(skw_context *context) {
  skw_context_halt(context)->crews++;
  return (skw_crew){context, NULL};
}

skw_status skw_crew_add(skw_crew *crew, skw_status (*work)(void *user), void *user) {
  member *added = skw_allocate(1, sizeof *added);
  if (!added)
    return SKW_ERROR_MEMORY;
  *added = (member){crew->members, crew->context, work, user, skw_span_current(crew->context), 0};
  const int cause = pthread_create(&added->thread, NULL, run_member, added);
  if (cause != 0) {
    skw_release(added);
    return skw_fail(SKW_ERROR_MEMORY, "cannot start a thread: %s; lower -j", strerror(cause));
  }
  crew->members = added;
  return SKW_OK;
}

skw_status skw_crew_end(skw_crew *crew, skw_status own) {
  report(crew->context, own);
  while (crew->members) {
    member *ended = crew->members;
    (void)pthread_join(ended->thread, NULL);
    crew->members = ended->next;
    skw_release(ended);
  }
  skw_halt *halt = skw_context_halt(crew->context);
  if (--halt->crews > 0 || halt->status == SKW_OK)
    return halt->status;
  return skw_fail(atomic_exchange(&halt->status, SKW_OK), "%s", halt->message);
}

void skw_monitor_enter(skw_monitor *monitor) {
  (void)pthread_mutex_lock(&monitor->lock);
}

void skw_monitor_leave(skw_monitor *monitor, bool changed) {
  if (changed)
    (void)pthread_cond_broadcast(&monitor->changed);
  (void)pthread_mutex_unlock(&monitor->lock);
}

/* A signal handler may cancel, and cannot wake anyone, so sleepers look up now and then. */
skw_status skw_monitor_wait(skw_monitor *monitor, const skw_context *context) {
  enum { NAP = 50000000, SECOND = 1000000000 };
  SKW_TRY(skw_check_cancelled(context));
  struct timespec until;
  (void)clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + NAP) / SECOND;
  until.tv_nsec = (until.tv_nsec + NAP) % SECOND;
  (void)pthread_cond_timedwait(&monitor->changed, &monitor->lock, &until);
  return SKW_OK;
}

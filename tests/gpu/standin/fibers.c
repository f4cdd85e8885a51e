/* ucontext only starts each fiber. Switches use the compiler's own jumps, which make no system call
 * and are a hundred times as fast. This file is built without sanitizers or shadow stacks. */
#include "fibers.h"

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, JUMP_WORDS = 5 };

typedef struct fiber {
  void *place[JUMP_WORDS];
  bool started;
} fiber;

static fiber fibers[MAX_FIBERS], home;
static _Alignas(64) char stacks[MAX_FIBERS][STACK_BYTES];
static fiber *running; /* NULL when a thread runs as a plain call */
static void (*block_body)(void);
static unsigned waiting;

__attribute__((noinline)) static void jump_to(fiber *to) {
  __builtin_longjmp(to->place, 1);
}

__attribute__((noinline)) static void switch_between(fiber *from, fiber *to) {
  if (!__builtin_setjmp(from->place))
    jump_to(to);
}

static void fiber_main(void) {
  for (;;) {
    block_body();
    switch_between(running, &home);
  }
}

__attribute__((noinline)) static void start(unsigned thread) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stacks[thread], .ss_size = STACK_BYTES};
  makecontext(&context, fiber_main, 0);
  running->started = true;
  if (!__builtin_setjmp(home.place))
    setcontext(&context);
}

void fibers_barrier(void) {
  waiting++;
  if (running)
    switch_between(running, &home);
}

static void resume(unsigned thread) {
  running = &fibers[thread];
  if (running->started)
    switch_between(&home, running);
  else
    start(thread);
  running = NULL;
}

int fibers_run(unsigned count, void (*enter)(unsigned thread), void (*body)(void)) {
  block_body = body;
  for (bool first_round = true; first_round || waiting == count; first_round = false) {
    waiting = 0;
    enter(0);
    resume(0);
    /* If the first thread met no barrier, neither should the rest: they need no fibers. */
    const bool plain = first_round && waiting == 0;
    for (unsigned thread = 1; thread < count; thread++) {
      enter(thread);
      if (plain)
        body();
      else
        resume(thread);
    }
    if (plain)
      break;
  }
  return waiting == 0;
}

/* The threads of one block, as fibers that take turns between barriers. */
#ifndef SKW_STANDIN_FIBERS_H
#define SKW_STANDIN_FIBERS_H

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_FIBERS = 1024 };

/* Runs `body` once for each of `count` threads, calling enter(thread) whenever that one is about to
 * run. Returns 0 if only some of the threads reached a barrier. */
int fibers_run(unsigned count, void (*enter)(unsigned thread), void (*body)(void));
void fibers_barrier(void);

#ifdef __cplusplus
}
#endif
#endif

/* Small simulated observations, and the images that the command makes of them. */
#ifndef SKW_TESTS_JOB_FIXTURE_H
#define SKW_TESTS_JOB_FIXTURE_H

#include <math.h>

#include "io/fits_read.h"
#include "simulate/simulate.h"
#include "support/support.h"

#define ARCSEC (M_PI / 180 / 3600)
#define FRAME "-size 128 96 -scale 10asec "
#define CLEAN "-niter 2000 -mgain 0.8 -threshold 1mJy "

enum { WIDTH = 128, HEIGHT = 96, PIXELS = WIDTH * HEIGHT };

/* A point at the centre of a pixel of FRAME, with its flux at 1.4 GHz. */
typedef struct point {
  int x, y;
  double stokes[4], index;
} point;

/* 2 Jy at (40, 60), and 0.5 Jy at (90, 30). */
extern const point two_points[2];

/* Each writes a set in the scratch folder. The second observes two_points as "a.ms". */
void observe(const char *name, const skw_simulation *simulation, const point *points, size_t count);
void observe_two_points(void);

/* Runs the command there, on two threads of the CPU. */
test_result image(const char *arguments);
/* The same, but it must fail with `text` on standard error, and leave no new file. */
void assert_refused(const char *arguments, const char *text);

/* Runs the job in this process, and stops it once it has logged so many cycles. */
void interrupt(const char *arguments, int cycles);

/* The files there that match a shell pattern, in one line. */
const char *list_files(const char *pattern);

/* These read through cfitsio alone. */
float *read_pixels(const char *name, size_t count);
double read_number(const char *name, const char *key);
const char *read_string(const char *name, const char *key);

float pixel(const char *name, int x, int y);
/* The largest difference between two images of FRAME. */
double difference(const char *name, const char *other);

/* Writes an image of FRAME with the coordinates of `like`, moved by so many pixels to the north. */
void write_like(const char *name, const char *like, const float *pixels, double north);

#endif

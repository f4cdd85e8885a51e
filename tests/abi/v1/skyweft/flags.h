/* What a job's flags take, for programs that build its arguments. */
#ifndef SKYWEFT_FLAGS_H
#define SKYWEFT_FLAGS_H

#include "skyweft/services.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A word for each value of the flag `name`, as -help shows them: "WIDTH HEIGHT" for "size", and ""
 * for a switch. An optional value is in brackets. NULL if a job does not accept the flag. */
SKW_EXPORT const char *skw_job_flag_values(const char *name);

#ifdef __cplusplus
}
#endif
#endif

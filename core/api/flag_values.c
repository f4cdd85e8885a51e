#include "skyweft/flags.h"

#include "flags/job_flags.h"

const char *skw_job_flag_values(const char *name) {
  const skw_option *option = skw_options_find(&skw_job_flags, name);
  if (!option || option->kind == SKW_OPTION_REFUSED)
    return NULL;
  return option->values ? option->values : "";
}

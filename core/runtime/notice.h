/* A level of skw_log for telling of a job's settings that have no effect. No caller sees it: the
 * job hands such a message to its `notice` callback, or else to its log as SKW_LOG_INFO. */
#ifndef SKW_RUNTIME_NOTICE_H
#define SKW_RUNTIME_NOTICE_H

#include "skyweft/services.h"

#define SKW_LOG_NOTICE ((skw_log_level)(SKW_LOG_VERBOSE + 1))

#endif

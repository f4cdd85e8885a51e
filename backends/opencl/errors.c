/* OpenCL's error codes, as statuses and in words. */
#include "opencl.h"

#define NAMED(code)                                                                                \
  case code:                                                                                       \
    return #code

/* Those that the specification lists for the calls that we make, and that a sound caller can get.
 */
const char *opencl_error_name(cl_int result) {
  switch (result) {
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MAP_FAILURE);
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_PROGRAM);
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
  case OPENCL_WRONG_ANSWER:
    return "a wrong answer";
  default:
    return result > 0 ? "of the FFT library" : "see CL/cl.h";
  }
}

bool opencl_is_full(cl_int result) {
  return result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
}

static skw_status check(const skw_services *services, cl_int result, const char *action,
                        const char *detail) {
  if (result == CL_SUCCESS)
    return SKW_OK;
  if (opencl_is_full(result))
    return services->fail(SKW_ERROR_MEMORY, "OpenCL could not %s: out of memory", action);
  return services->fail(SKW_ERROR_DEVICE, "OpenCL could not %s: error %d (%s)%s", action, result,
                        opencl_error_name(result), detail);
}

skw_status opencl_check(const skw_services *services, cl_int result, const char *action) {
  return check(services, result, action, "");
}

skw_status opencl_check_build(const driver *self, cl_int result, const char *action) {
  return check(self->services, result, action, self->build_log);
}

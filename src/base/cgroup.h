/* Limits that the control groups around this process set. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

#include <stdint.h>

/* What one group allows, from its folder; COUNT_HUGE if it sets no limit. */
typedef int64_t cgroup_limit(const char *folder, int version);

/* The least that this process's group or any around it allows, as the files under `root` ("" for
 * this machine) have it. `controller` is its name in version 1. */
int64_t cgroup_least(const char *root, const char *controller, cgroup_limit *limit);

#endif

/* Plain copies of bytes. A problem has one route, and the kernel table a row for each. */
#ifndef WORKLOADS_COPY_H
#define WORKLOADS_COPY_H

#include "workloads/workload.h"

extern const struct workload copy_workload;

int64_t copy_default_bytes(const struct device_facts *facts);

/* Whether the route goes over the link, and whether it touches the host's memory at all. */
bool route_crosses_link(enum route route);
bool route_touches_host(enum route route);

#endif

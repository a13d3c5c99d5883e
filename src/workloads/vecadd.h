/* c = a + b, with all three in device memory. */
#ifndef WORKLOADS_VECADD_H
#define WORKLOADS_VECADD_H

#include "workloads/workload.h"

extern const struct workload vecadd_workload;

/* Well past the device's L2 and well within its memory, in any type. */
int64_t vecadd_default_count(const struct device_facts *facts);

#endif

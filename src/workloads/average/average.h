/* c = (a + b) / 2 on int32, from host memory to host memory. Its kernel rows are pipelines: ways to
 * arrange the copies around one small kernel. */
#ifndef WORKLOADS_AVERAGE_AVERAGE_H
#define WORKLOADS_AVERAGE_AVERAGE_H

#include "workloads/fan.h"

extern const struct workload average_workload;

/* Of a trial that has run; NaN where it was not measured. The floor is the fastest that the same
 * bytes were copied both ways at once, with no kernel. */
double average_serial_seconds(const struct trial *trial);
double average_floor_seconds(const struct trial *trial);

#endif

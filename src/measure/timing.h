/* Times several pieces of work against each other, with device events.
 *
 * They take turns of a few milliseconds, because a card under load lowers its clock, and whichever
 * ran first would look faster. A run is the time between two events. Work that is over in
 * microseconds is launched many times within a run, from a graph, and the time divided. */
#ifndef MEASURE_TIMING_H
#define MEASURE_TIMING_H

#include "base/progress.h"
#include "device/gpu.h"
#include "measure/statistics.h"

struct schedule {
    double seconds; /* for each runner, unless `repeat` is set */
    int64_t repeat; /* timed runs; 0 to go by `seconds` */
    int64_t warmup; /* untimed runs; COUNT_UNKNOWN to warm up for a tenth of `seconds` */
    bool cold;      /* flush L2 before each run */
};

struct timing {
    int64_t runs, launches_per_run;
    struct summary seconds; /* for one launch */
    double clock_hz;        /* under this load; NaN if unknown */
};

struct runner {
    void *context;
    queue_work *enqueue;
    queue_work *before_last, *after_last; /* around the last timed run; both may be NULL */
    bool host_driven;     /* `enqueue` does part of the work itself, so it cannot be queued ahead */
    struct timing timing; /* the result */
};

/* Device memory that time_in_turn takes. */
int64_t timing_memory(const struct device *device, const struct schedule *schedule);

/* The runners queue on `stream`, or make it wait for what they queue elsewhere. */
bool time_in_turn(const struct device *device, struct stream stream, struct runner *runners,
                  int count, const struct schedule *schedule, struct progress *progress,
                  struct failure *failure);

/* The clock of a GPU, straight after the work that is queued, which is complete on return. `room`
 * is device memory for a double. */
bool read_clock(struct stream stream, void *room, double *clock_hz, struct failure *failure);

/* Of runners that have been timed, the one with the least median. */
int fastest_runner(const struct runner *runners, int count);

#endif

/* One try at using a GPU, and how far it came: a plain record that can cross a pipe. */
#ifndef DIAGNOSE_ATTEMPT_H
#define DIAGNOSE_ATTEMPT_H

#include "device/device.h"
#include "device/driver.h"

enum stage {
    STAGE_LOAD,     /* the driver's library */
    STAGE_START,    /* the first CUDA call, which counts the GPUs */
    STAGE_DESCRIBE, /* this GPU's properties */
    STAGE_CONTEXT,
    STAGE_KERNEL,
    STAGE_DONE,
};

struct attempt {
    enum stage stage; /* the one that it is in, or failed in */
    struct driver_library library;
    int driver_api; /* as gpu_driver_version */
    int gpu_count;
    struct device_facts facts;
    int64_t free_bytes;
    uint64_t peers;             /* a bit for each GPU whose memory it can reach */
    struct failure about_peers; /* which may be the fault of the other GPU */

    struct failure failure; /* as the failing call put it */
    int cuda_error;
    double hung_after; /* seconds; 0 if it did not hang */
    int fatal_signal;
};

struct attempt attempt_begin(int index);

/* Each stage is false, with the attempt's failure filled in, or moves it on to the next. */
void attempt_load(struct attempt *attempt);
bool attempt_start(struct attempt *attempt);
bool attempt_describe(struct attempt *attempt);
bool attempt_open(struct attempt *attempt, struct device *device);

/* For a failure after that. */
bool attempt_note_failure(struct attempt *attempt);

#endif

/* Tries every GPU side by side, each in a process of its own. A driver can hang for good, so the
 * caller's process never enters CUDA or NVML, and must not have done so before. */
#ifndef DIAGNOSE_PROBE_H
#define DIAGNOSE_PROBE_H

#include "device/selector.h"
#include "diagnose/attempt.h"
#include "diagnose/evidence.h"

struct probe {
    const struct selector *selector; /* NULL for every GPU */
    double timeout;                  /* seconds, for all of it */
    bool (*exercise)(const struct device *device, struct failure *failure);

    /* gpus[0] is always tried, and says whether CUDA starts. `count` is 0 if it does not. */
    struct attempt gpus[MAX_GPUS];
    int count;
    struct nvml_census nvml;
    bool nvml_hung;
    struct evidence evidence;
};

/* False only if no process could be started, or on an interruption. */
bool probe_machine(struct probe *probe, struct failure *failure);

/* Where no GPU has the UUID or address asked for, the first that could not give its own is meant.
 */
bool probe_selects(const struct probe *probe, int index);

#endif

/* What the driver's management library, NVML, knows of each card. The library is opened at run
 * time, and any call may be missing or refused: what it does not give stays unknown. */
#ifndef DEVICE_NVML_H
#define DEVICE_NVML_H

#include "device/facts.h"

enum {
    MAX_GPUS = 64
};

/* Unknown is COUNT_UNKNOWN, NaN or empty. */
struct card_health {
    char uuid[48], pci[24];
    double power_w, power_limit_w;
    int64_t temperature_c;
    char throttle_reasons[96]; /* joined by commas, or "none" */
    bool slowed_by_fault;      /* one of them is heat or the power supply, not a normal cap */
    int64_t ecc_corrected, ecc_uncorrected; /* since the driver was loaded */
    int64_t mig_enabled, mig_instances;
    int64_t other_processes;
    int64_t pcie_generation, pcie_width, pcie_max_generation, pcie_max_width;
};

struct nvml_census {
    bool loaded; /* the library is there, whether or not it starts */
    int count;   /* -1 if it does not start */
    char driver[32];
    struct card_health cards[MAX_GPUS];
};

struct card_health health_unknown(void);

/* Names the cards and counts the processes on each. Do this before making a context: in a container
 * NVML may give the host's process numbers, so one's own could not be told from a stranger's. */
void nvml_take_census(struct nvml_census *census);

/* The rest of each card's health, after a census in the same process. */
void nvml_read_health(struct nvml_census *census);

/* CUDA and NVML number GPUs differently, so they are joined by UUID or PCI address. */
struct card_health nvml_health_of(const struct nvml_census *census,
                                  const struct device_facts *facts);

#endif

/* What a machine's files and this process's environment say about its GPUs. Gathering it judges
 * nothing, needs no root and changes nothing. `root` is "" for this machine. */
#ifndef DIAGNOSE_EVIDENCE_H
#define DIAGNOSE_EVIDENCE_H

#include "device/nvml.h"

struct bus_gpu {
    char address[24];
    char driver[32]; /* that holds it; may be empty */
};

/* A device node that could not be opened. */
struct denial {
    char node[64]; /* empty if there was none */
    int error;
    unsigned group;
    bool all_gpus; /* every GPU is out of reach, not just some */
};

struct evidence {
    bool wsl, jetson, container, lockdown;
    char kernel_release[96];

    bool bus_is_visible; /* an empty or unreadable sysfs proves nothing */
    int bus_gpu_count, nvswitch_count;
    struct bus_gpu bus_gpus[MAX_GPUS];

    bool module_loaded, uvm_loaded;
    char module_version[32];
    bool has_control_node, has_uvm_node;
    int gpu_node_count;
    struct denial denial; /* left empty by evidence_gather */

    int64_t address_limit; /* `ulimit -v` in bytes; 0 if there is none */

    /* NULL if not set. */
    const char *visible_devices, *library_path, *slurm_job;
};

/* Call it after CUDA has been tried, which may load modules and make nodes. */
void evidence_gather(const char *root, struct evidence *evidence);

/* Opening a node enters the driver, so this can hang as CUDA can. */
void evidence_try_nodes(const char *root, struct denial *denial);

/* The GPUs on the bus that the named driver holds. */
int evidence_held_by(const struct evidence *evidence, const char *driver);

#endif

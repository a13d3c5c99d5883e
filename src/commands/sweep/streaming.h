/* Files too large to hold, passed through a trial a window at a time. */
#ifndef COMMANDS_SWEEP_STREAMING_H
#define COMMANDS_SWEEP_STREAMING_H

#include "commands/sweep/files.h"
#include "workloads/workload.h"

struct streaming {
    struct feed feed;
    struct files *files;
    struct array windows[2];
};

/* For a problem whose inputs are still in their files: makes the trial read them, and write -o, in
 * windows. Every value must fit the problem's type exactly. Close it whether or not this succeeds.
 */
bool streaming_attach(struct streaming *streaming, struct files *files, struct trial *trial,
                      struct failure *failure);
void streaming_close(struct streaming *streaming);

#endif

/* Work in a child process that may hang for good, or crash.
 *
 * The child fills in a plain record and sends all of it whenever it has got further. The parent
 * keeps the latest whole copy, so it knows how far a child came even if it never finishes. Pointers
 * in a record are good only if they point to constants. */
#ifndef BASE_CHILD_H
#define BASE_CHILD_H

#include "base/failure.h"

#include <sys/types.h>

enum {
    MAX_CHILDREN = 80
};

struct child {
    void *record;
    size_t record_bytes;
    void *annex; /* a second part of it; may be empty */
    size_t annex_bytes;

    pid_t process; /* 0 unless it was started */
    int pipe;      /* -1 once the child has closed it */
    char *incoming;
    size_t received;
    double heard_at;  /* on the host's clock */
    int fatal_signal; /* that it died of by itself, or 0 */
};

/* Runs in the child, on its own copy of `self->record`. */
typedef void child_work(struct child *self, void *context);

/* The caller sets the record and the annex, and zeroes the rest. The child's standard streams go
 * to /dev/null, so that one that hangs does not hold a pipeline open. */
bool child_start(struct child *child, child_work *work, void *context, struct failure *failure);

/* For the child. */
void child_send(struct child *self);

/* Waits for news from any of them. False when all have ended, at `deadline` on the host's clock,
 * and on an interruption. */
bool children_listen(struct child *children, int count, double deadline);

static inline bool child_is_running(const struct child *child) {
    return child->process != 0 && child->pipe >= 0;
}

/* Kills those still running. It does not wait for them, as they may be unkillable. */
void child_dismiss(struct child *child);
void children_dismiss(struct child *children, int count);

#endif

/* A file that takes the place of another whole, or not at all.
 *
 * It is written in its destination's folder, and has no name until it is committed, so not even
 * SIGKILL leaves anything behind. Where the file system cannot do that, as on NFS, it has a hidden
 * name. A device, a pipe or a file with no name cannot be replaced, and is written directly.
 *
 * What returns false here has set errno. */
#ifndef BASE_DRAFT_H
#define BASE_DRAFT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum draft_kind {
    DRAFT_CLOSED,
    DRAFT_DIRECT,
    DRAFT_NAMELESS,
    DRAFT_NAMED,
};

struct draft {
    enum draft_kind kind;
    int descriptor;
    char destination[PATH_MAX]; /* with symbolic links followed */
    char temporary[PATH_MAX + 32];
    struct stat folder;
};

/* Also fails where the commit would: with EBUSY for a file that is mounted by itself. */
bool draft_open(struct draft *draft, const char *path);

/* Whether both are open, and would be put in the same place. */
bool drafts_collide(const struct draft *one, const struct draft *other);

bool draft_write(const struct draft *draft, const void *bytes, int64_t count);
bool draft_commit(struct draft *draft);

/* Drops what was not committed. Harmless on a draft that is zero or failed to open. */
void draft_close(struct draft *draft);

#endif

/* An output file that appears whole or not at all. It is written beside its destination and
 * renamed into place. A device or a pipe, which cannot be replaced, is written directly. */
#ifndef DATA_SINK_H
#define DATA_SINK_H

#include "data/npy_header.h"

#include <limits.h>

struct sink {
    const char *path;   /* NULL unless open */
    const char *option; /* that named it */
    bool has_header;
    int descriptor;
    char destination[PATH_MAX]; /* `path` with symbolic links followed */
    char temporary[PATH_MAX + 32];
};

/* Call this before the work, so that an unwritable path costs none. */
bool sink_open(struct sink *sink, const char *option, const char *path, struct failure *failure);

/* Whether both are open, and would be put in the same place. */
bool sinks_collide(const struct sink *one, const struct sink *other);

/* Adds to a .npy file of the header's type and shape; the first call also writes the header. */
bool sink_write_elements(struct sink *sink, const struct npy_header *header, enum element_type type,
                         const void *elements, int64_t count, struct failure *failure);

/* Writes and frees the text. */
bool sink_write_text(struct sink *sink, struct text *text, struct failure *failure);

/* Puts the file in place. */
bool sink_commit(struct sink *sink, struct failure *failure);

/* Removes what was not committed. Harmless on a sink that is zero or failed to open. */
void sink_close(struct sink *sink);

#endif

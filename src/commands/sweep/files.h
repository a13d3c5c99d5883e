/* The user's arrays: A.npy B.npy -o C.npy. */
#ifndef COMMANDS_SWEEP_FILES_H
#define COMMANDS_SWEEP_FILES_H

#include "commands/command.h"
#include "data/array.h"
#include "data/sink.h"

#define FILE_WINDOW_ELEMENTS (8 * MIB)

struct files {
    bool given; /* the two inputs */
    struct array a, b;
    bool streamed; /* the inputs stay in their files, and are read in windows */
    struct sink output, trace;

    /* Set by the command. */
    enum element_type type;   /* in which to compute, unless --dtype says otherwise */
    struct npy_header result; /* its shape, and the type in which to save it */
};

enum file_reading {
    READ_WHOLE,
    READ_ONCE,       /* large inputs stay in their files, if these have the same order */
    READ_REPEATEDLY, /* likewise, unless they are pipes */
};

/* Opens the inputs, if the command line names any. Their elements stay unread, unless the second
 * header may come only after them. Close *files whether or not this succeeds. */
bool files_open(const struct arguments *arguments, enum file_reading reading, struct files *files,
                struct failure *failure);

/* Before opening an output, whose reader may be what is still writing an input. */
bool files_drain_pipes(struct files *files, struct failure *failure);

/* For inputs that are not streamed. */
int64_t files_unread_bytes(const struct files *files);
bool files_read(struct files *files, struct failure *failure);

/* Opens one of the files' sinks for `option`. Refuses to replace an input, or the other sink. */
bool files_open_output(struct files *files, struct sink *sink, const char *option, const char *path,
                       struct failure *failure);

void files_close(struct files *files);

/* For elementwise work: fails unless the shapes are equal, and gives the result that shape. */
bool files_match_shapes(struct files *files, struct failure *failure);

/* Fails if a value is out of the type's range. One that is rounded is a warning in `report`, or if
 * that is NULL, a failure too. */
bool array_fits(const struct array *array, enum element_type type, struct report *report,
                struct failure *failure);

/* The same for both inputs, once they are read. */
bool files_fit(const struct files *files, enum element_type type, struct report *report,
               struct failure *failure);

#endif

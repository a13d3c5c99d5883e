/* The user's arrays: A.npy B.npy -o C.npy. */
#ifndef COMMANDS_FILES_H
#define COMMANDS_FILES_H

#include "commands/command.h"
#include "data/array.h"
#include "data/sink.h"

struct files {
    bool given; /* the two inputs */
    struct array a, b;
    struct sink output;

    /* Set by the command. */
    enum element_type type;   /* in which to compute, unless --dtype says otherwise */
    struct npy_header result; /* its shape, and the type in which to save it */
};

/* Loads the inputs, if the command line names any. Close *files whether or not this succeeds. */
bool files_load(const struct arguments *arguments, struct files *files, struct failure *failure);

/* Refuses to replace an input. */
bool files_open_output(struct files *files, const char *path, struct failure *failure);

void files_close(struct files *files);

/* For elementwise work: fails unless the shapes are equal, and gives the result that shape. */
bool files_match_shapes(struct files *files, struct failure *failure);

/* Fails if a value is out of the type's range. One that is rounded is a warning in `report`, or if
 * that is NULL, a failure too. */
bool files_fit(const struct files *files, enum element_type type, struct report *report,
               struct failure *failure);

#endif

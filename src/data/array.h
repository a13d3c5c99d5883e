/* A user's array, read from a .npy file. */
#ifndef DATA_ARRAY_H
#define DATA_ARRAY_H

#include "data/npy_header.h"

#include <sys/types.h>

struct array {
    const char *path;
    struct npy_header header;
    int64_t count;
    unsigned char *elements; /* as the file holds them */
    dev_t file_system;       /* with `inode`, which file this was */
    ino_t inode;
};

/* Reads a file or a pipe; "-" is standard input. Free the array whether or not this succeeds. */
bool array_load(const char *path, struct array *array, struct failure *failure);
void array_free(struct array *array);

#endif

#include "device/driver.h"

#include "base/text.h"
#include "device/library.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>

#define NAME "libcuda.so.1"

static void note_path(struct driver_library *library, const char *path) {
    static const char stem[] = "/libcuda.so.";
    char real[PATH_MAX];
    copy_string(library->path, sizeof library->path, path);
    copy_string(library->real_path, sizeof library->real_path, realpath(path, real) ? real : path);
    const char *suffix = strstr(library->real_path, stem);
    /* A driver's version has three digits first; "1" and "1.1" are only the interface's. */
    if (suffix && strspn(suffix + strlen(stem), "0123456789") >= 3)
        copy_string(library->version, sizeof library->version, suffix + strlen(stem));
}

/* The loader's message starts with the file that it stumbled over, or with the bare name. */
static void note_complaint(struct driver_library *library, const char *message) {
    char culprit[sizeof library->path];
    const char *colon = strstr(message, ": ");
    copy_string(culprit, sizeof culprit, message);
    if (colon && (size_t)(colon - message) < sizeof culprit)
        culprit[colon - message] = '\0';
    if (strcmp(culprit, NAME) == 0 && strstr(message, "cannot open shared object file")) {
        library->state = DRIVER_ABSENT;
        return;
    }
    library->state = DRIVER_UNLOADABLE;
    bool is_path = colon && strchr(culprit, '/');
    copy_string(library->complaint, sizeof library->complaint, is_path ? colon + 2 : message);
    note_path(library, is_path ? culprit : NAME);
}

void driver_library_inspect(struct driver_library *library) {
    *library = (struct driver_library){0};
    void *handle = dlopen(NAME, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *message = dlerror();
        note_complaint(library, message ? message : "");
        return;
    }
    struct link_map *map = NULL;
    if (dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0)
        note_path(library, map->l_name);
    library->state = dlsym(handle, "cuInit") ? DRIVER_LOADED : DRIVER_HOLLOW;
}

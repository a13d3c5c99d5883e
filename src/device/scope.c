#include "device/scope.h"

#include <stdlib.h>

struct holding {
    struct holding *older;
    void *handle;
    releaser *release; /* NULL for the backend's resources, which have a kind */
    enum resource kind;
};

static bool let_go(const struct scope *scope, const struct holding *holding,
                   struct failure *failure) {
    return holding->release
               ? holding->release(holding->handle, failure)
               : scope->device->backend->release(holding->kind, holding->handle, failure);
}

static bool hold(struct scope *scope, struct holding holding, struct failure *failure) {
    struct holding *kept = malloc(sizeof *kept);
    if (!kept) {
        let_go(scope, &holding, failure);
        return no_memory_for("the list of buffers", failure);
    }
    *kept = holding;
    kept->older = scope->newest;
    scope->newest = kept;
    return true;
}

static void *acquire(struct scope *scope, enum resource kind, int64_t bytes,
                     struct failure *failure) {
    void *handle = NULL;
    bool held = scope->device->backend->acquire(scope->device, kind, bytes, &handle, failure) &&
                hold(scope, (struct holding){.handle = handle, .kind = kind}, failure);
    return held ? handle : NULL;
}

void *scope_allocate(struct scope *scope, enum resource memory, int64_t bytes,
                     struct failure *failure) {
    return acquire(scope, memory, count_max(bytes, 1), failure);
}

bool scope_stream(struct scope *scope, struct stream *stream, struct failure *failure) {
    stream->backend = scope->device->backend;
    stream->handle = acquire(scope, RESOURCE_STREAM, 0, failure);
    return stream->handle != NULL;
}

struct event *scope_event(struct scope *scope, struct failure *failure) {
    return acquire(scope, RESOURCE_EVENT, 0, failure);
}

bool scope_adopt(struct scope *scope, void *handle, releaser *release, struct failure *failure) {
    return hold(scope, (struct holding){.handle = handle, .release = release}, failure);
}

bool scope_close(struct scope *scope, bool succeeded, struct failure *failure) {
    struct failure later;
    for (const struct holding *holding = scope->newest; holding; holding = holding->older)
        if (!holding->release && holding->kind == RESOURCE_STREAM)
            succeeded &=
                scope->device->backend->synchronize(holding->handle, succeeded ? failure : &later);
    while (scope->newest) {
        struct holding *holding = scope->newest;
        scope->newest = holding->older;
        succeeded &= let_go(scope, holding, succeeded ? failure : &later);
        free(holding);
    }
    return succeeded;
}

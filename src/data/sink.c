#include "data/sink.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, struct failure *failure) {
    const char *reason = strerror(errno);
    if (!keep_going(failure))
        return false;
    failure_set(failure, &cause_write_failed, "cannot write %s: %s", path, reason);
    return WITH_FIX(failure, "Give -o a file in a folder that exists, is writable and has room.");
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char resolved[PATH_MAX]) {
    enum {
        MOST_LINKS = 40
    };
    char target[PATH_MAX];
    int kept = 0;
    for (int links = 0; links < MOST_LINKS; links++) {
        if (snprintf(resolved + kept, (size_t)(PATH_MAX - kept), "%s", path) >= PATH_MAX - kept) {
            errno = ENAMETOOLONG;
            return false;
        }
        ssize_t length = readlink(resolved, target, sizeof target - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT;
        target[length] = '\0';
        path = target;
        kept = target[0] == '/' ? 0 : folder_length(resolved);
    }
    errno = ELOOP;
    return false;
}

static int open_temporary(struct sink *sink, mode_t mode) {
    snprintf(sink->temporary, sizeof sink->temporary, "%.*s.cudakit-XXXXXX",
             folder_length(sink->destination), sink->destination);
    int descriptor = mkostemp(sink->temporary, O_CLOEXEC);
    if (descriptor >= 0)
        fchmod(descriptor, mode);
    return descriptor;
}

bool sink_open(struct sink *sink, const char *path, struct failure *failure) {
    *sink = (struct sink){.descriptor = -1};
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    mode_t mask = umask(0);
    umask(mask);

    if (exists && !S_ISREG(existing.st_mode))
        sink->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else if (follow_links(path, sink->destination) && (!exists || access(path, W_OK) == 0))
        sink->descriptor = open_temporary(sink, exists ? existing.st_mode & 0777 : 0666 & ~mask);
    if (sink->descriptor < 0)
        return cannot_write(path, failure);
    sink->path = path;
    interrupt_guard_file(sink->temporary);
    return true;
}

static bool write_elements(int descriptor, const struct npy_header *header, enum element_type type,
                           const void *elements) {
    enum {
        BATCH = 8192
    };
    unsigned char converted[BATCH * sizeof(uint64_t)];
    const int64_t count = npy_count(header), width = header->type.bytes;
    for (int64_t first = 0; first < count; first += BATCH) {
        int64_t batch = count_min(BATCH, count - first);
        const void *bytes = (const char *)elements + first * dtypes[type].bytes;
        if (width != dtypes[type].bytes) {
            for (int64_t i = 0; i < batch; i++)
                npy_store(header->type, converted + i * width, type, bytes, i);
            bytes = converted;
        }
        if (interrupt_signal() || !file_write(descriptor, bytes, batch * width))
            return false;
    }
    return true;
}

bool sink_commit(struct sink *sink, const struct npy_header *header, enum element_type type,
                 const void *elements, struct failure *failure) {
    struct text start = {0};
    npy_header_write(header, &start);
    bool written = !start.exhausted &&
                   file_write(sink->descriptor, start.data, (int64_t)start.length) &&
                   write_elements(sink->descriptor, header, type, elements);
    if (written && sink->temporary[0])
        written = fsync(sink->descriptor) == 0 && rename(sink->temporary, sink->destination) == 0;
    if (written)
        sink->temporary[0] = '\0';
    else
        cannot_write(sink->path, failure);
    text_free(&start);
    return written;
}

void sink_close(struct sink *sink) {
    if (!sink->path)
        return;
    close(sink->descriptor);
    if (sink->temporary[0])
        unlink(sink->temporary);
    interrupt_guard_file(NULL);
    sink->path = NULL;
}

#include "data/sink.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const struct sink *sink, const char *path, struct failure *failure) {
    const char *reason = strerror(errno);
    if (!keep_going(failure))
        return false;
    failure_set(failure, &cause_write_failed, "cannot write %s: %s", path, reason);
    return WITH_FIX(failure, "Give %s a file in a folder that exists, is writable and has room.",
                    sink->option);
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

bool sink_open(struct sink *sink, const char *option, const char *path, struct failure *failure) {
    *sink = (struct sink){.option = option, .descriptor = -1};
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    mode_t mask = umask(0);
    umask(mask);

    if (exists && !S_ISREG(existing.st_mode))
        sink->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else if (follow_links(path, sink->destination) && (!exists || access(path, W_OK) == 0))
        sink->descriptor = open_temporary(sink, exists ? existing.st_mode & 0777 : 0666 & ~mask);
    if (sink->descriptor < 0)
        return cannot_write(sink, path, failure);
    sink->path = path;
    interrupt_guard_file(sink->temporary);
    return true;
}

/* A temporary name is unique, so the other's folder has it only if that is the same folder. */
bool sinks_collide(const struct sink *one, const struct sink *other) {
    if (!one->path || !other->path || !one->temporary[0] || !other->temporary[0])
        return false;
    const int folder = folder_length(one->destination),
              other_folder = folder_length(other->destination);
    char beside_other[2 * PATH_MAX];
    snprintf(beside_other, sizeof beside_other, "%.*s%.32s", other_folder, other->destination,
             one->temporary + folder);
    return strcmp(one->destination + folder, other->destination + other_folder) == 0 &&
           access(beside_other, F_OK) == 0;
}

static bool write_elements(int descriptor, const struct npy_header *header, enum element_type type,
                           const void *elements, int64_t count) {
    enum {
        BATCH = 32768
    };
    unsigned char converted[BATCH * sizeof(uint64_t)];
    const int64_t width = header->type.bytes;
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

bool sink_write_text(struct sink *sink, struct text *text, struct failure *failure) {
    if (text->exhausted)
        errno = ENOMEM;
    bool written =
        (!text->exhausted && file_write(sink->descriptor, text->data, (int64_t)text->length)) ||
        cannot_write(sink, sink->path, failure);
    text_free(text);
    return written;
}

bool sink_write_elements(struct sink *sink, const struct npy_header *header, enum element_type type,
                         const void *elements, int64_t count, struct failure *failure) {
    struct text start = {0};
    if (!sink->has_header)
        npy_header_write(header, &start);
    sink->has_header = true;
    return sink_write_text(sink, &start, failure) &&
           (write_elements(sink->descriptor, header, type, elements, count) ||
            cannot_write(sink, sink->path, failure));
}

bool sink_commit(struct sink *sink, struct failure *failure) {
    if (sink->temporary[0] &&
        (fsync(sink->descriptor) != 0 || rename(sink->temporary, sink->destination) != 0))
        return cannot_write(sink, sink->path, failure);
    sink->temporary[0] = '\0';
    return true;
}

void sink_close(struct sink *sink) {
    if (!sink->path)
        return;
    close(sink->descriptor);
    if (sink->temporary[0])
        unlink(sink->temporary);
    interrupt_release_file(sink->temporary);
    sink->path = NULL;
}

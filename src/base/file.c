#include "base/file.h"

#include "base/count.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LARGEST_CALL (64 * MIB)

int64_t file_read(int descriptor, void *bytes, int64_t count) {
    int64_t done = 0;
    while (done < count) {
        ssize_t got =
            read(descriptor, (char *)bytes + done, (size_t)count_min(count - done, LARGEST_CALL));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += count_max(got, 0);
        if (done < count && interrupt_signal()) {
            errno = EINTR;
            return -1;
        }
    }
    return done;
}

bool file_write(int descriptor, const void *bytes, int64_t count) {
    for (int64_t done = 0; done < count;) {
        ssize_t put = write(descriptor, (const char *)bytes + done,
                            (size_t)count_min(count - done, LARGEST_CALL));
        if (put < 0 && (errno != EINTR || interrupt_signal()))
            return false;
        done += count_max(put, 0);
    }
    return true;
}

bool file_read_string(const char *path, char *string, size_t capacity) {
    string[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    int64_t length = file_read(descriptor, string, (int64_t)capacity - 1);
    close(descriptor);
    bool readable = length >= 0;
    length = count_max(length, 0);
    if (length > 0 && string[length - 1] == '\n')
        length--;
    string[length] = '\0';
    return readable;
}

#include "base/host_memory.h"

#include "base/cgroup.h"
#include "base/count.h"
#include "base/label.h"

#include <sys/resource.h>

static int64_t room_in_group(const char *folder, int version) {
    const bool old = version == 1;
    int64_t limit = number_in(folder, old ? "memory.limit_in_bytes" : "memory.max", "", COUNT_HUGE);
    int64_t used =
        number_in(folder, old ? "memory.usage_in_bytes" : "memory.current", "", 0) -
        number_in(folder, "memory.stat", old ? "total_inactive_file" : "inactive_file", 0);
    return limit == COUNT_HUGE ? limit : count_max(limit - count_max(used, 0), 0);
}

int64_t host_memory_under(const char *root) {
    return count_min(count_times(number_in(root, "proc/meminfo", "MemAvailable:", COUNT_HUGE), KIB),
                     cgroup_least(root, "memory", room_in_group));
}

int64_t host_memory_available(void) {
    int64_t room = host_memory_under("");
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < (rlim_t)COUNT_HUGE) {
        int64_t mapped = count_times(number_in("", "proc/self/status", "VmSize:", 0), KIB);
        room = count_min(room, count_max((int64_t)limit.rlim_cur - mapped, 0));
    }
    return room;
}

bool memory_suffices(const char *where, int64_t needed, int64_t available,
                     struct failure *failure) {
    if (needed <= available && needed != COUNT_HUGE)
        return true;
    failure_set(failure, &cause_out_of_memory, "this needs %s of %s memory, and %s is free",
                label_bytes(needed).text, where, label_bytes(available).text);
    return WITH_FIX(failure, "Use a smaller size, or free some memory.");
}

#include "base/host_memory.h"

#include "base/count.h"
#include "base/file.h"
#include "base/label.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The number after `key` in folder/name, or `otherwise`. */
static int64_t number_in(const char *folder, const char *name, const char *key, int64_t otherwise) {
    char path[PATH_MAX + 64], contents[8192];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!file_read_string(path, contents, sizeof contents))
        return otherwise;
    const char *at = strstr(contents, key);
    if (!at)
        return otherwise;
    at += strlen(key);
    at += strspn(at, " \t");
    return isdigit((unsigned char)*at) ? strtoll(at, NULL, 10) : otherwise;
}

struct cgroup_version {
    const char *line; /* what precedes this process's group in /proc/self/cgroup */
    const char *mount, *limit, *usage, *reclaimable;
};

static const struct cgroup_version cgroup_versions[] = {
    {"0::", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
};

static int64_t cgroup_room(const char *root, const struct cgroup_version *version) {
    char folder[PATH_MAX], groups[2048];
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    file_read_string(folder, groups, sizeof groups);
    const char *group = strstr(groups, version->line);
    if (!group)
        return COUNT_HUGE;
    group += strlen(version->line);

    int64_t room = COUNT_HUGE;
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        if (length > 0 && !strchr("/\n", group[length]))
            continue;
        snprintf(folder, sizeof folder, "%s/%s%.*s", root, version->mount, length, group);
        int64_t limit = number_in(folder, version->limit, "", COUNT_HUGE);
        int64_t used = number_in(folder, version->usage, "", 0) -
                       number_in(folder, "memory.stat", version->reclaimable, 0);
        if (limit != COUNT_HUGE)
            room = count_min(room, count_max(limit - count_max(used, 0), 0));
    }
    return room;
}

int64_t host_memory_under(const char *root) {
    int64_t room = count_times(number_in(root, "proc/meminfo", "MemAvailable:", COUNT_HUGE), KIB);
    for (int i = 0; i < LENGTH_OF(cgroup_versions); i++)
        room = count_min(room, cgroup_room(root, &cgroup_versions[i]));
    return room;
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

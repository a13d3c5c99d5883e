#include "base/host_memory.h"

#include "base/count.h"
#include "base/host_cores.h"
#include "check.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "host-memory-XXXXXX";

static void put(const char *name, const char *contents) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    if (file) {
        fputs(contents, file);
        fclose(file);
    }
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void) {
    CHECK(mkdtemp(root) != NULL);
    CHECK(host_memory_under(root) == COUNT_HUGE);
    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    CHECK(host_memory_under(root) == 8000 * KIB);

    put("proc/self/cgroup", "4:memory:/old\n0::/jobs/mine\n");
    put("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
    put("sys/fs/cgroup/jobs/memory.max", "5000\n");
    put("sys/fs/cgroup/jobs/memory.current", "3000\n");
    put("sys/fs/cgroup/jobs/memory.stat", "anon 2000\ninactive_file 1000\n");
    CHECK(host_memory_under(root) == 3000);
    put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n");
    CHECK(host_memory_under(root) == 700);

    const int64_t cores = host_cores_usable(root);
    put("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    CHECK(host_cores_usable(root) == cores);
    put("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
    CHECK(host_cores_usable(root) == 1);
    put("proc/self/cgroup", "5:cpuset:/a\n4:cpu,cpuacct:/b\n");
    put("sys/fs/cgroup/cpu/b/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/b/cpu.cfs_quota_us", "-1\n");
    CHECK(host_cores_usable(root) == cores);
    put("sys/fs/cgroup/cpu/b/cpu.cfs_quota_us", "100000\n");
    CHECK(host_cores_usable(root) == 1);

    nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    return checks_finish();
}

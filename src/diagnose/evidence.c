#include "diagnose/evidence.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NVIDIA_VENDOR = 0x10de,
    CLASS_VGA = 0x0300,
    CLASS_3D = 0x0302,
    CLASS_BRIDGE = 0x0680, /* an NVSwitch, from this vendor */
};

struct path {
    char text[PATH_MAX];
};

static struct path under(const char *folder, const char *name) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s%s", folder, name);
    return path;
}

static bool exists(const char *root, const char *name) {
    return access(under(root, name).text, F_OK) == 0;
}

static bool mentions(const char *root, const char *name, const char *word) {
    char contents[1024];
    file_read_string(under(root, name).text, contents, sizeof contents);
    return strcasestr(contents, word) != NULL;
}

static unsigned long hexadecimal_in(const char *folder, const char *name) {
    char contents[32];
    file_read_string(under(folder, name).text, contents, sizeof contents);
    return strtoul(contents, NULL, 16);
}

/* The paths that match, in order. Release them with globfree. */
static glob_t matching(const char *root, const char *pattern) {
    glob_t found = {0};
    glob(under(root, pattern).text, 0, NULL, &found);
    return found;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void note_pci_device(const char *folder, struct evidence *evidence) {
    unsigned long vendor = hexadecimal_in(folder, "/vendor");
    evidence->bus_is_visible |= vendor != 0;
    if (vendor != NVIDIA_VENDOR)
        return;
    unsigned long class = hexadecimal_in(folder, "/class") >> 8;
    evidence->nvswitch_count += class == CLASS_BRIDGE;
    if ((class != CLASS_VGA && class != CLASS_3D) || evidence->bus_gpu_count == MAX_GPUS)
        return;
    struct bus_gpu *gpu = &evidence->bus_gpus[evidence->bus_gpu_count++];
    char target[PATH_MAX] = "";
    copy_string(gpu->address, sizeof gpu->address, last_part(folder));
    if (readlink(under(folder, "/driver").text, target, sizeof target - 1) > 0)
        copy_string(gpu->driver, sizeof gpu->driver, last_part(target));
}

/* Sandboxes often show the driver's file in /proc and nothing of /sys/module. */
static void read_module_version(const char *root, struct evidence *evidence) {
    char *version = evidence->module_version, banner[256];
    if (file_read_string(under(root, "/sys/module/nvidia/version").text, version,
                         sizeof evidence->module_version))
        return;
    file_read_string(under(root, "/proc/driver/nvidia/version").text, banner, sizeof banner);
    for (char *rest = banner; rest && !version[0];) {
        const char *word = strsep(&rest, " \n");
        if (strchr(word, '.') && strspn(word, "0123456789.") == strlen(word))
            copy_string(version, sizeof evidence->module_version, word);
    }
}

void evidence_gather(const char *root, struct evidence *evidence) {
    *evidence = (struct evidence){
        .wsl = mentions(root, "/proc/sys/kernel/osrelease", "microsoft"),
        .jetson = exists(root, "/etc/nv_tegra_release") || exists(root, "/dev/nvmap"),
        .container = exists(root, "/.dockerenv") || exists(root, "/run/.containerenv") ||
                     getenv("KUBERNETES_SERVICE_HOST"),
        .lockdown = mentions(root, "/sys/kernel/security/lockdown", "[integrity]") ||
                    mentions(root, "/sys/kernel/security/lockdown", "[confidentiality]"),
        .module_loaded =
            exists(root, "/sys/module/nvidia") || exists(root, "/proc/driver/nvidia/version"),
        .uvm_loaded = exists(root, "/sys/module/nvidia_uvm"),
        .has_control_node = exists(root, "/dev/nvidiactl"),
        .has_uvm_node = exists(root, "/dev/nvidia-uvm"),
        .address_limit = file_number(root, "proc/self/limits", "Max address space", 0),
        .visible_devices = getenv("CUDA_VISIBLE_DEVICES"),
        .library_path = getenv("LD_LIBRARY_PATH"),
        .slurm_job = getenv("SLURM_JOB_ID"),
    };
    /* Where /sys/module is hidden, the node is all there is to go by. */
    evidence->uvm_loaded |= evidence->has_uvm_node && !exists(root, "/sys/module/nvidia");
    file_read_string(under(root, "/proc/sys/kernel/osrelease").text, evidence->kernel_release,
                     sizeof evidence->kernel_release);
    read_module_version(root, evidence);

    glob_t found = matching(root, "/sys/bus/pci/devices/*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        note_pci_device(found.gl_pathv[i], evidence);
    globfree(&found);
    found = matching(root, "/dev/nvidia[0-9]*");
    evidence->gpu_node_count = (int)found.gl_pathc;
    globfree(&found);
}

static bool is_denied(const char *root, const char *path, struct denial *denial) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        close(descriptor);
    if (descriptor >= 0 || (errno != EACCES && errno != EPERM))
        return false;
    struct stat status;
    denial->error = errno;
    denial->group = stat(path, &status) == 0 ? status.st_gid : 0;
    copy_string(denial->node, sizeof denial->node, path + strlen(root));
    return true;
}

void evidence_try_nodes(const char *root, struct denial *denial) {
    static const char *const shared_by_all[] = {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvmap"};
    *denial = (struct denial){0};
    for (int i = 0; i < LENGTH_OF(shared_by_all) && !denial->all_gpus; i++)
        denial->all_gpus = is_denied(root, under(root, shared_by_all[i]).text, denial);
    if (denial->all_gpus)
        return;
    glob_t found = matching(root, "/dev/nvidia[0-9]*");
    size_t denied = 0;
    for (size_t i = found.gl_pathc; i-- > 0;)
        denied += is_denied(root, found.gl_pathv[i], denial);
    denial->all_gpus = denied > 0 && denied == found.gl_pathc;
    globfree(&found);
}

int evidence_held_by(const struct evidence *evidence, const char *driver) {
    int count = 0;
    for (int i = 0; i < evidence->bus_gpu_count; i++)
        count += strcmp(evidence->bus_gpus[i].driver, driver) == 0;
    return count;
}

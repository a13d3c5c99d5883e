#include "diagnose/probe.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "device/gpu.h"

#include <math.h>
#include <poll.h>
#include <unistd.h>

#define CENSUS_PATIENCE_SECONDS 2.0

enum {
    NVML_CHILD,
    FIRST_GPU_CHILD,
    CHILDREN = FIRST_GPU_CHILD + MAX_GPUS,
};

_Static_assert(FIRST_GPU_CHILD + MAX_GPUS <= MAX_CHILDREN, "one child for each GPU");

struct crew {
    struct probe *probe;
    struct child children[CHILDREN];
    /* A pipe that only NVML's child writes to. It closes when the processes on each card have been
     * counted, and only then do the others make contexts, which would be counted too. */
    int census_done[2];
};

static bool matches(const struct probe *probe, int index) {
    return !probe->selector || selector_matches(probe->selector, &probe->gpus[index].facts);
}

bool probe_selects(const struct probe *probe, int index) {
    if (matches(probe, index))
        return true;
    for (int other = 0; other < probe->count; other++)
        if (matches(probe, other) || (other < index && probe->gpus[other].stage <= STAGE_DESCRIBE))
            return false;
    return probe->selector->kind != SELECT_INDEX && probe->gpus[index].stage <= STAGE_DESCRIBE;
}

static void ask_nvml(struct child *self, void *context) {
    struct crew *crew = context;
    nvml_take_census(self->record);
    close(crew->census_done[1]);
    child_send(self);
    nvml_read_health(self->record);
}

static void try_gpu(struct child *self, void *context) {
    const struct crew *crew = context;
    struct attempt *attempt = self->record;
    const int index = (int)attempt->facts.index;
    attempt_load(attempt);
    child_send(self);
    if (!attempt_start(attempt))
        return;
    child_send(self);
    if (!attempt_describe(attempt) || !matches(crew->probe, index))
        return;
    child_send(self);

    struct pollfd census = {.fd = crew->census_done[0], .events = POLLIN};
    poll(&census, 1, (int)(1000 * fmin(CENSUS_PATIENCE_SECONDS, crew->probe->timeout / 4)));
    struct device device;
    if (!attempt_open(attempt, &device))
        return;
    child_send(self);
    if (!device_free_memory(&device, &attempt->free_bytes, &attempt->failure) ||
        !crew->probe->exercise(&device, &attempt->failure)) {
        attempt_note_failure(attempt);
        return;
    }
    attempt->stage = STAGE_DONE;
    child_send(self);
    for (int peer = 0; peer < count_min(attempt->gpu_count, MAX_GPUS); peer++)
        if (peer != index && gpu_reaches_peer(index, peer))
            attempt->peers |= (uint64_t)1 << peer;
}

static bool start_gpu(struct crew *crew, int index, struct failure *failure) {
    struct attempt *attempt = &crew->probe->gpus[index];
    struct child *child = &crew->children[FIRST_GPU_CHILD + index];
    *attempt = attempt_begin(index);
    *child = (struct child){.record = attempt, .record_bytes = sizeof *attempt};
    const struct selector *selector = crew->probe->selector;
    bool needless =
        index > 0 && selector && selector->kind == SELECT_INDEX && selector->index != index;
    return needless || child_start(child, try_gpu, crew, failure);
}

static bool run_crew(struct crew *crew, double deadline, struct failure *failure) {
    struct probe *probe = crew->probe;
    struct child *nvml = &crew->children[NVML_CHILD];
    *nvml = (struct child){.record = &probe->nvml, .record_bytes = sizeof probe->nvml};
    probe->nvml.count = -1;
    bool started = child_start(nvml, ask_nvml, crew, failure);
    close(crew->census_done[1]);
    if (!started || !start_gpu(crew, 0, failure))
        return false;

    while (children_listen(crew->children, CHILDREN, deadline)) {
        if (probe->count > 0 || probe->gpus[0].stage <= STAGE_START)
            continue;
        probe->count = (int)count_min(probe->gpus[0].gpu_count, MAX_GPUS);
        for (int index = 1; index < probe->count; index++)
            if (!start_gpu(crew, index, failure))
                return false;
    }
    probe->nvml_hung = child_is_running(nvml);
    for (int index = 0; index < count_max(probe->count, 1); index++) {
        const struct child *child = &crew->children[FIRST_GPU_CHILD + index];
        struct attempt *attempt = &probe->gpus[index];
        if (attempt->stage != STAGE_DONE && !attempt->failure.cause) {
            attempt->hung_after = child_is_running(child) ? probe->timeout : 0;
            attempt->fatal_signal = child->fatal_signal;
        }
    }
    return keep_going(failure);
}

static void try_nodes(struct child *self, void *context) {
    (void)context;
    evidence_try_nodes("", self->record);
}

bool probe_machine(struct probe *probe, struct failure *failure) {
    const double deadline = clock_now() + probe->timeout;
    struct crew crew = {.probe = probe};
    if (pipe(crew.census_done) != 0)
        return FAIL(failure, &cause_unsupported, "cannot make a pipe: too many files are open");
    bool probed = run_crew(&crew, deadline, failure);
    close(crew.census_done[0]);
    children_dismiss(crew.children, CHILDREN);
    if (!probed)
        return false;

    struct evidence *evidence = &probe->evidence;
    evidence_gather("", evidence);
    if (probe->count > 0 && probe->count >= evidence->bus_gpu_count)
        return true;
    struct child nodes = {.record = &evidence->denial, .record_bytes = sizeof evidence->denial};
    probed = clock_now() >= deadline || child_start(&nodes, try_nodes, NULL, failure);
    while (children_listen(&nodes, 1, deadline))
        continue;
    children_dismiss(&nodes, 1);
    return probed;
}

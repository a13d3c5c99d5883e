#include "check/conduct.h"

#include <stdlib.h>
#include <sys/mman.h>

struct conductor {
    struct orders orders; /* first, as that is what the GPUs' processes take their context for */
    struct progress *progress;
    struct label *caption;
};

/* Once all are waiting: the link to the first that wants it, and failing that the soak to all. A
 * GPU whose gate is open has not been heard from since, and so is at work. */
static void open_gates(const struct probe *probe, _Atomic int *gates) {
    const struct checkup *checkups = probe->records;
    for (int gpu = 0; gpu < probe->count; gpu++)
        if (probe->is_running[gpu] &&
            (checkups[gpu].waits_at == GATE_NONE || gates[gpu] == (int)checkups[gpu].waits_at))
            return;
    for (int gpu = 0; gpu < probe->count; gpu++) {
        if (probe->is_running[gpu] && checkups[gpu].waits_at == GATE_LINK) {
            gates[gpu] = GATE_LINK;
            return;
        }
    }
    for (int gpu = 0; gpu < probe->count; gpu++)
        gates[gpu] = GATE_SOAK;
}

/* Of the GPUs still at work: the one furthest behind, the hottest and the slowest clock. */
static void show_progress(const struct probe *probe, const struct conductor *conductor) {
    const double soak_s = conductor->orders.soak_s;
    double done = 1, clock_hz = INFINITY;
    int64_t temperature_c = COUNT_UNKNOWN, failed = 0;
    for (int gpu = 0; gpu < probe->count; gpu++) {
        const struct checkup *checkup = (const struct checkup *)probe->records + gpu;
        failed += checkup->measurements[TEST_SOAK].failure.cause == &cause_wrong_result;
        if (!probe->is_running[gpu] || !(checkup->current >= TEST_MEMORY))
            continue;
        done = fmin(done,
                    soak_s > 0 ? checkup->soaked_s / soak_s : (double)checkup->current / TEST_LINK);
        temperature_c = count_max(temperature_c, checkup->health.temperature_c);
        if (checkup->clock_hz > 0)
            clock_hz = fmin(clock_hz, checkup->clock_hz);
    }
    struct label caption = label_format("%s", soak_s > 0 ? "soak" : "check");
    if (temperature_c >= 0)
        caption = label_format("%s, %d C", caption.text, (int)temperature_c);
    if (isfinite(clock_hz))
        caption = label_format("%s, %.0f MHz", caption.text, clock_hz / 1e6);
    *conductor->caption =
        failed ? label_format("%s, %d failed", caption.text, (int)failed) : caption;
    progress_report(conductor->progress, done < 1 ? done : 0);
}

static void watch(const struct probe *probe) {
    const struct conductor *conductor = probe->context;
    if (probe->count == 0)
        return;
    open_gates(probe, conductor->orders.open_gates);
    show_progress(probe, conductor);
}

bool conduct(struct probe *probe, double soak_s, struct progress *progress, struct label *caption,
             struct failure *failure) {
    const size_t gates_bytes = MAX_GPUS * sizeof(_Atomic int);
    void *gates =
        mmap(NULL, gates_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (gates == MAP_FAILED)
        return no_memory_for("the list of GPUs", failure);
    const struct conductor conductor = {.orders = {.soak_s = soak_s, .open_gates = gates},
                                        .progress = progress,
                                        .caption = caption};
    probe->exercise = examine;
    probe->watch = watch;
    probe->context = &conductor;
    probe->record_bytes = sizeof(struct checkup);
    probe->records = calloc(MAX_GPUS, probe->record_bytes);
    struct failure stop = {0};
    bool probed = probe->records ? probe_machine(probe, &stop) || stop.cause == &cause_interrupted
                                 : no_memory_for("the list of GPUs", &stop);
    if (!probed)
        *failure = stop;
    probe->context = NULL;
    munmap(gates, gates_bytes);
    return probed;
}

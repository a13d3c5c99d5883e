#include "workloads/average.h"

#include "kernels/average.h"
#include "workloads/operands.h"
#include "workloads/trial.h"

enum {
    ELEMENT_BYTES = sizeof(int32_t)
};

/* Room for one array of a chunk in the workspace, keeping the next one aligned. */
static int64_t slot_bytes(int64_t chunk) {
    return count_round_up(count_times(chunk, ELEMENT_BYTES), 256);
}

static struct launch launch_for(int64_t count) {
    enum {
        BLOCK = 256
    };
    return (struct launch){.name = "average",
                           .entry = average_entry(),
                           .grid =
                               shape_line(count_pieces(count, (int64_t)BLOCK * AVERAGE_PER_THREAD)),
                           .block = shape_line(BLOCK)};
}

/* Each stream has its own a, b and c of one chunk, so the arrays may be larger than the GPU. */
static bool plan_streams(const struct device *device, const struct problem *problem,
                         const struct request *request, struct plan *plan,
                         struct failure *failure) {
    plan->streams = request->streams;
    plan->chunk = count_min(request->chunk, problem->count);
    plan->workspace_bytes =
        count_times(3 * count_min(plan->streams, count_pieces(problem->count, plan->chunk)),
                    slot_bytes(plan->chunk));
    plan->launch = launch_for(plan->chunk);
    return device_admit(device, &plan->launch, &plan->resident_blocks, failure);
}

static bool plan_serial(const struct device *device, const struct problem *problem,
                        const struct request *request, struct plan *plan, struct failure *failure) {
    (void)request;
    struct request whole = {.streams = 1, .chunk = problem->count};
    return plan_streams(device, problem, &whole, plan, failure);
}

/* The trial's own stream and the others that a pipeline spreads over. */
struct fan {
    struct stream streams[MOST_STREAMS];
    struct event *events[MOST_STREAMS];
    int count;
};

static bool open_fan(struct contender *contender, struct failure *failure) {
    struct scope *scope = &contender->trial->scope;
    struct fan *fan = contender->state =
        scope_allocate(scope, MEMORY_PAGEABLE, sizeof *fan, failure);
    if (!fan)
        return false;
    *fan =
        (struct fan){.streams = {contender->trial->stream}, .count = (int)contender->plan.streams};
    for (int i = 0; i < fan->count; i++) {
        fan->events[i] = scope_event(scope, failure);
        if (!fan->events[i] || (i > 0 && !scope_stream(scope, &fan->streams[i], failure)))
            return false;
    }
    return true;
}

/* The timing events are on the first stream, so the others start after it and end before it. */
static bool fan_out(const struct fan *fan, struct failure *failure) {
    bool queued = fan->count == 1 || stream_record(fan->streams[0], fan->events[0], failure);
    for (int i = 1; i < fan->count; i++)
        queued = queued && stream_await(fan->streams[i], fan->events[0], failure);
    return queued;
}

static bool fan_in(const struct fan *fan, struct failure *failure) {
    for (int i = 1; i < fan->count; i++)
        if (!stream_record(fan->streams[i], fan->events[i], failure) ||
            !stream_await(fan->streams[0], fan->events[i], failure))
            return false;
    return true;
}

/* A stream does its own work in order. The overlap is between streams: while one downloads a chunk,
 * the next uploads another. */
static bool enqueue_chunks(const struct contender *contender, struct failure *failure) {
    const struct trial *trial = contender->trial;
    const struct fan *fan = contender->state;
    const int64_t chunk = contender->plan.chunk, slot = slot_bytes(chunk);
    if (!fan_out(fan, failure))
        return false;
    for (int64_t first = 0; first < trial->problem.count; first += chunk) {
        int64_t lane = first / chunk % fan->count,
                count = count_min(chunk, trial->problem.count - first);
        int64_t offset = first * ELEMENT_BYTES, bytes = count * ELEMENT_BYTES;
        struct stream stream = fan->streams[lane];
        char *a = (char *)trial->workspace + 3 * lane * slot, *b = a + slot, *c = b + slot;
        struct average_args args = {.a = (void *)a, .b = (void *)b, .c = (void *)c, .count = count};
        struct launch launch = launch_for(count);
        if (!stream_copy(stream, a, (char *)trial->host_a + offset, bytes, failure) ||
            !stream_copy(stream, b, (char *)trial->host_b + offset, bytes, failure) ||
            !stream_launch(stream, &launch, &args, failure) ||
            !stream_copy(stream, trial->output.data + offset, c, bytes, failure))
            return false;
    }
    return fan_in(fan, failure);
}

#define PIPELINE .types = TYPE_BIT(TYPE_I32), .host_driven = true

static const struct kernel_row pipelines[] = {
    {.name = "serial",
     .idea = "upload both arrays, run one kernel, download the result",
     .plan = plan_serial,
     .set_up = open_fan,
     .enqueue = enqueue_chunks,
     PIPELINE},
    {.name = "streams",
     .idea = "the same in chunks, dealt out to streams that overlap",
     .settings = SETTING_STREAMS | SETTING_CHUNK,
     .plan = plan_streams,
     .set_up = open_fan,
     .enqueue = enqueue_chunks,
     PIPELINE},
    {0},
};

static const struct kernel_row *const serial = &pipelines[0];

/* Halves first, so that it shares no step with the kernel's 64-bit sum. */
static void average_on_host(enum element_type type, const void *a, const void *b, void *c,
                            int64_t count) {
    (void)type;
    for (int64_t i = 0; i < count; i++) {
        int32_t left = ((const int32_t *)a)[i], right = ((const int32_t *)b)[i];
        int32_t rounded_down = (left >> 1) + (right >> 1) + (left & right & 1);
        ((int32_t *)c)[i] = rounded_down + (rounded_down < 0 && ((left ^ right) & 1));
    }
}

/* The floor uploads a and b into the workspace while it downloads a finished c from elsewhere. */
static bool plan_floor(const struct device *device, const struct problem *problem,
                       const struct request *request, struct plan *plan, struct failure *failure) {
    (void)device, (void)failure;
    plan->streams = 2;
    plan->chunk = count_min(request->chunk, problem->count);
    plan->workspace_bytes = count_times(2, slot_bytes(problem->count));
    return true;
}

static bool set_up_floor(struct contender *contender, struct failure *failure) {
    struct trial *trial = contender->trial;
    if (!trial->state) {
        trial->state = scope_allocate(&trial->scope, MEMORY_DEVICE, trial->output.bytes, failure);
        average_on_host(TYPE_I32, trial->host_a, trial->host_b, trial->result,
                        trial->problem.count);
        if (!trial->state || !stream_copy_now(trial->stream, trial->state, trial->result,
                                              trial->output.bytes, failure))
            return false;
    }
    return open_fan(contender, failure);
}

static bool enqueue_floor(const struct contender *contender, struct failure *failure) {
    const struct trial *trial = contender->trial;
    const struct fan *fan = contender->state;
    const int64_t total = trial->output.bytes, piece = contender->plan.chunk * ELEMENT_BYTES;
    char *a = trial->workspace, *b = a + slot_bytes(trial->problem.count);
    if (!fan_out(fan, failure))
        return false;
    for (int64_t at = 0; at < total; at += piece) {
        int64_t bytes = count_min(piece, total - at);
        if (!stream_copy(fan->streams[0], a + at, (char *)trial->host_a + at, bytes, failure) ||
            !stream_copy(fan->streams[0], b + at, (char *)trial->host_b + at, bytes, failure) ||
            !stream_copy(fan->streams[1], trial->output.data + at, (char *)trial->state + at, bytes,
                         failure))
            return false;
    }
    return fan_in(fan, failure);
}

static const struct kernel_row floor_row = {.name = "floor",
                                            .plan = plan_floor,
                                            .set_up = set_up_floor,
                                            .enqueue = enqueue_floor,
                                            PIPELINE};

static void add_yardstick(struct trial *trial, const struct kernel_row *kernel, int64_t chunk) {
    trial->contenders[trial->contender_count++] =
        (struct contender){.request = {.kernel = kernel, .chunk = chunk}, .is_yardstick = true};
}

/* Not for the user's arrays, where the answer is what is wanted, nor on the host, which has no
 * link to overlap on. */
static void add_yardsticks(struct trial *trial) {
    if (trial->problem.a.array || !trial->device->facts.is_gpu)
        return;
    bool has_serial = false;
    for (int i = 0; i < trial->contender_count; i++)
        has_serial |= trial->contenders[i].request.kernel == serial;
    if (!has_serial)
        add_yardstick(trial, serial, 0);
    add_yardstick(trial, &floor_row, trial->problem.count);
    if (trial->problem.count > 4 * MIB)
        add_yardstick(trial, &floor_row, 4 * MIB);
}

static double fastest_of(const struct trial *trial, const struct kernel_row *kernel) {
    double fastest = NAN;
    for (int i = 0; trial->device->facts.is_gpu && i < trial->contender_count; i++)
        if (trial->contenders[i].kernel == kernel)
            fastest = fmin(fastest, contender_seconds(&trial->contenders[i]));
    return fastest;
}

double average_serial_seconds(const struct trial *trial) {
    return fastest_of(trial, serial);
}

double average_floor_seconds(const struct trial *trial) {
    return fastest_of(trial, &floor_row);
}

static bool prepare(struct trial *trial, struct failure *failure) {
    if (!operands_make_output(trial, trial->problem.host_memory, failure))
        return false;
    trial->result = trial->output.data;
    return guarded_poison(&trial->output, trial->stream, failure) &&
           operands_load(trial, trial->problem.host_memory, failure);
}

/* No kernel read the floor's uploads, so they are fetched back. That overwrites the output. */
static bool verify_uploads(struct contender *contender, struct failure *failure) {
    const struct trial *trial = contender->trial;
    const void *const originals[] = {trial->host_a, trial->host_b};
    for (int i = 0; i < LENGTH_OF(originals); i++) {
        const char *uploaded = (char *)trial->workspace + i * slot_bytes(trial->problem.count);
        if (!stream_copy_now(trial->stream, trial->result, uploaded, trial->output.bytes, failure))
            return false;
        if (memcmp(trial->result, originals[i], (size_t)trial->output.bytes) != 0)
            contender->verdict.objection = "data changed on its way to the GPU and back";
    }
    return true;
}

static bool verify(struct contender *contender, struct failure *failure) {
    const struct trial *trial = contender->trial;
    struct elementwise_result result = {.type = TYPE_I32,
                                        .reference = average_on_host,
                                        .a = trial->host_a,
                                        .b = trial->host_b,
                                        .c = trial->result,
                                        .count = trial->problem.count};
    verdict_compare_exactly(&result, &contender->verdict);
    return contender->kernel != &floor_row || verify_uploads(contender, failure);
}

static double bytes_moved(const struct problem *problem) {
    return (double)operands_bytes(problem);
}

static double no_peak(const struct device_facts *facts, const struct problem *problem) {
    (void)facts, (void)problem;
    return NAN;
}

static struct memory_need memory_need(const struct problem *problem) {
    return (struct memory_need){.host = operands_bytes(problem)};
}

const struct workload average_workload = {
    .kernels = pipelines,
    .work = bytes_moved,
    .peak = no_peak,
    .memory_need = memory_need,
    .prepare = prepare,
    .verify = verify,
    .add_yardsticks = add_yardsticks,
};

#include "workloads/operands.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"

int64_t operands_bytes(const struct problem *problem) {
    return bytes_of(problem,
                    count_plus(count_plus(problem->a.count, problem->b.count), problem->count));
}

static bool allocate(struct trial *trial, enum resource memory, int64_t elements, void **buffer,
                     struct failure *failure) {
    *buffer = scope_allocate(&trial->scope, memory, bytes_of(&trial->problem, elements), failure);
    return *buffer != NULL;
}

bool operands_load(struct trial *trial, enum resource memory, struct failure *failure) {
    const struct problem *problem = &trial->problem;
    if (!allocate(trial, memory, problem->a.count, &trial->host_a, failure) ||
        !allocate(trial, memory, problem->b.count, &trial->host_b, failure))
        return false;
    source_read(&problem->a, problem->type, trial->host_a);
    source_read(&problem->b, problem->type, trial->host_b);
    return keep_going(failure);
}

bool operands_make_output(struct trial *trial, enum resource memory, struct failure *failure) {
    trial->output = (struct guarded){.bytes = bytes_of(&trial->problem, trial->problem.count),
                                     .memory = memory,
                                     .poison = poison_of(trial->problem.type)};
    return guarded_allocate(&trial->scope, &trial->output, failure);
}

static void touch_range(void *memory, int worker, int64_t first, int64_t end) {
    (void)worker;
    memset((char *)memory + first, 0, (size_t)(end - first));
}

bool operands_place_on_device(struct trial *trial, struct failure *failure) {
    const struct problem *problem = &trial->problem;
    if (!allocate(trial, MEMORY_DEVICE, problem->a.count, &trial->device_a, failure) ||
        !allocate(trial, MEMORY_DEVICE, problem->b.count, &trial->device_b, failure) ||
        !operands_make_output(trial, MEMORY_DEVICE, failure) ||
        !allocate(trial, MEMORY_PAGEABLE, problem->count, &trial->result, failure))
        return false;
    /* Otherwise the first timed write to it would also pay for its page faults. */
    parallel_for(trial->output.bytes, 16 * MIB, touch_range, trial->result);
    return operands_load(trial, MEMORY_PAGEABLE, failure) && operands_upload(trial, failure);
}

static double link_seconds_since(const struct trial *trial, double start) {
    return trial->device->facts.is_gpu ? clock_now() - start : NAN;
}

bool operands_upload(struct trial *trial, struct failure *failure) {
    const struct problem *problem = &trial->problem;
    double start = clock_now();
    bool copied = stream_copy(trial->stream, trial->device_a, trial->host_a,
                              bytes_of(problem, problem->a.count), failure) &&
                  stream_copy_now(trial->stream, trial->device_b, trial->host_b,
                                  bytes_of(problem, problem->b.count), failure);
    trial->upload_s = link_seconds_since(trial, start);
    return copied;
}

bool operands_download(struct trial *trial, struct failure *failure) {
    double start = clock_now();
    bool copied = stream_copy_now(trial->stream, trial->result, trial->output.data,
                                  trial->output.bytes, failure);
    trial->download_s = link_seconds_since(trial, start);
    return copied;
}

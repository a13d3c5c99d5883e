/* cuBLASLt as a contender, at its best: it gets a workspace, and whichever of the kernels that its
 * heuristics suggest proves fastest on these very buffers. */
#include "device/cublas.h"
#include "workloads/matmul/parts.h"

#define SECONDS_FOR_EACH_CANDIDATE 0.03

struct candidate {
    const struct cublas_product *product;
    int index;
    struct stream stream;
};

bool plan_cublas(const struct device *device, const struct problem *problem,
                 const struct request *request, struct plan *plan, struct failure *failure) {
    (void)request;
    plan->workspace_bytes = CUBLAS_WORKSPACE_BYTES;
    if (!device->facts.is_gpu)
        return FAIL(failure, &cause_unsupported, "cublas needs a GPU");
    return suits_tuned_kernel("cublas", problem, failure) && cublas_load(failure);
}

static bool enqueue_candidate(void *context, struct failure *failure) {
    const struct candidate *candidate = context;
    return cublas_enqueue(candidate->product, candidate->index, candidate->stream, failure);
}

bool set_up_cublas(struct contender *contender, struct failure *failure) {
    struct trial *trial = contender->trial;
    struct matmul_args args = product_of(trial);
    int count = 0;
    struct cublas_product *product =
        cublas_describe(&trial->scope, &args, trial->workspace, &count, failure);
    struct candidate *candidates =
        product ? scope_allocate(&trial->scope, MEMORY_PAGEABLE,
                                 count * (int64_t)sizeof *candidates, failure)
                : NULL;
    if (!candidates)
        return false;

    struct runner runners[CUBLAS_CANDIDATES] = {{0}};
    for (int i = 0; i < count; i++) {
        candidates[i] = (struct candidate){.product = product, .index = i, .stream = trial->stream};
        runners[i] = (struct runner){.context = &candidates[i], .enqueue = enqueue_candidate};
    }
    struct schedule audition = {.seconds = SECONDS_FOR_EACH_CANDIDATE,
                                .warmup = COUNT_UNKNOWN,
                                .cold = trial->schedule.cold};
    if (!time_in_turn(trial->device, trial->stream, runners, count, &audition, NULL, failure))
        return false;
    contender->state = &candidates[fastest_runner(runners, count)];
    return true;
}

bool enqueue_cublas(const struct contender *contender, struct failure *failure) {
    return enqueue_candidate(contender->state, failure);
}

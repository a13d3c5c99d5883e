#include "workloads/contender.h"

bool contender_plan(struct contender *contender, const struct kernel_row *kernel) {
    const struct trial *trial = contender->trial;
    const struct problem *problem = &trial->problem;
    struct failure *failure = &contender->failure;
    contender->kernel = kernel;
    contender->plan = (struct plan){0};
    *failure = (struct failure){0};
    if (!(kernel->types & TYPE_BIT(problem->type))) {
        failure_set(failure, &cause_unsupported, "%s does not take %s", kernel->name,
                    dtypes[problem->type].name);
        return WITH_FIX(failure, "Use --kernel best or all, or another --dtype.");
    }
    if (!kernel_takes(kernel, problem)) {
        failure_set(failure, &cause_unsupported, "%s does not take %s memory", kernel->name,
                    memory_name(problem->host_memory));
        return WITH_FIX(failure, "Use the other --memory, or --pipeline best.");
    }
    /* An empty result needs no launch. */
    return problem->count == 0 ||
           kernel->plan(trial->device, problem, &contender->request, &contender->plan, failure);
}

static bool enqueue(void *context, struct failure *failure) {
    const struct contender *contender = context;
    return contender->kernel->enqueue(contender, failure);
}

struct runner contender_runner(struct contender *contender) {
    return (struct runner){
        .context = contender, .enqueue = enqueue, .host_driven = contender->kernel->host_driven};
}

double contender_seconds(const struct contender *contender) {
    return contender_is_in(contender) && contender->timing.runs > 0
               ? contender->timing.seconds.median
               : NAN;
}

void contender_conclude(struct contender *contender) {
    const struct trial *trial = contender->trial;
    if (!verdict_passes(&contender->verdict))
        verdict_explain(&contender->verdict, trial->window_first + trial->problem.count,
                        &contender->failure);
}

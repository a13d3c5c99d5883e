#include "workloads/trial.h"

#include "base/host_memory.h"
#include "base/interrupt.h"
#include "workloads/operands.h"

#include <stdlib.h>

double contender_seconds(const struct contender *contender) {
    return contender_is_in(contender) && contender->timing.runs > 0
               ? contender->timing.seconds.median
               : NAN;
}

void contender_conclude(struct contender *contender) {
    if (!verdict_passes(&contender->verdict))
        verdict_explain(&contender->verdict, contender->trial->problem.count, &contender->failure);
}

/* Whether a failure costs only the contenders that met it. */
static bool is_local(const struct failure *failure) {
    return failure->cause == &cause_unsupported || failure->cause == &cause_out_of_memory;
}

static bool goes_on(const struct contender *contender, struct failure *failure) {
    if (contender_is_in(contender) || is_local(&contender->failure))
        return true;
    *failure = contender->failure;
    return false;
}

static bool plan_with(struct contender *contender, const struct kernel_row *kernel) {
    const struct trial *trial = contender->trial;
    struct problem problem = trial->problem;
    contender->kernel = kernel;
    contender->plan = (struct plan){0};
    contender->failure = (struct failure){0};
    if (!(kernel->types & TYPE_BIT(problem.type))) {
        failure_set(&contender->failure, &cause_unsupported, "%s does not take %s", kernel->name,
                    dtypes[problem.type].name);
        return WITH_FIX(&contender->failure, "Use --kernel best or all, or another --dtype.");
    }
    /* An empty result needs no launch. */
    return problem.count == 0 || kernel->plan(trial->device, &problem, &contender->request,
                                              &contender->plan, &contender->failure);
}

static void plan(struct contender *contender) {
    if (contender->request.kernel) {
        plan_with(contender, contender->request.kernel);
        return;
    }
    const struct kernel_row *kernels = contender->trial->workload->kernels;
    for (int i = kernel_count(kernels) - 1; i >= 0; i--)
        if (!kernels[i].never_best &&
            (plan_with(contender, &kernels[i]) || contender->failure.cause != &cause_unsupported))
            return;
}

static int count_in(const struct trial *trial) {
    int count = 0;
    for (int i = 0; i < trial->contender_count; i++)
        count += contender_is_in(&trial->contenders[i]) && !trial->contenders[i].is_yardstick;
    return count;
}

/* Drops the contenders that do not fit. The rest share one workspace. */
static bool budget_memory(struct trial *trial, struct failure *failure) {
    const struct device_facts *facts = &trial->device->facts;
    struct memory_need need = trial->workload->memory_need(&trial->problem);
    int64_t host_free = host_memory_available(), device_free;
    if (!device_free_memory(trial->device, &device_free, failure))
        return false;
    for (int i = 0; i < trial->contender_count; i++) {
        struct contender *contender = &trial->contenders[i];
        int64_t workspace = contender->plan.workspace_bytes;
        int64_t on_device = count_plus(count_plus(need.device, workspace),
                                       timing_memory(trial->device, &trial->schedule));
        bool one_memory = !facts->is_gpu || facts->integrated == 1;
        if (contender_is_in(contender) &&
            (one_memory || memory_suffices("GPU", on_device, device_free, &contender->failure)) &&
            memory_suffices("host", count_plus(need.host, one_memory ? on_device : 0), host_free,
                            &contender->failure))
            trial->workspace_bytes = count_max(trial->workspace_bytes, workspace);
    }
    return true;
}

static bool enqueue(void *context, struct failure *failure) {
    const struct contender *contender = context;
    return contender->kernel->enqueue(contender, failure);
}

bool trial_poison(const struct trial *trial, struct failure *failure) {
    return stream_fill(trial->stream, trial->workspace, trial->output.poison,
                       trial->workspace_bytes, failure) &&
           guarded_poison(&trial->output, trial->stream, failure) &&
           stream_synchronize(trial->stream, failure);
}

static bool poison(void *context, struct failure *failure) {
    return trial_poison(((const struct contender *)context)->trial, failure);
}

static bool check(void *context, struct failure *failure) {
    struct contender *contender = context;
    struct trial *trial = contender->trial;
    if (!guarded_inspect(&trial->output, trial->stream, &contender->verdict.trespassed, failure) ||
        !trial->workload->verify(contender, failure) || !keep_going(failure))
        return false;
    contender->checked = true;
    contender_conclude(contender);
    if (contender->is_yardstick || !contender_is_in(contender) || trial->preview_of)
        return true;
    int64_t bytes =
        result_bytes_of(&trial->problem, count_min(trial->preview_count, trial->problem.count));
    trial->preview_of = contender;
    trial->preview = scope_allocate(&trial->scope, MEMORY_PAGEABLE, bytes, failure);
    return trial->preview && memcpy(trial->preview, trial->result, (size_t)bytes);
}

/* Yardsticks go first, so that the result left behind is that of a contender asked for. */
static bool time_and_check(struct trial *trial, struct failure *failure) {
    struct runner *runners = calloc((size_t)trial->contender_count, sizeof *runners);
    if (!runners)
        return FAIL(failure, &cause_out_of_memory, "the host is out of memory");
    int count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < trial->contender_count; i++) {
            struct contender *contender = &trial->contenders[i];
            if (contender_is_in(contender) && contender->is_yardstick == (pass == 0))
                runners[count++] = (struct runner){.context = contender,
                                                   .enqueue = enqueue,
                                                   .before_last = poison,
                                                   .after_last = check,
                                                   .host_driven = contender->kernel->host_driven};
        }
    }
    bool timed = time_in_turn(trial->device, trial->stream, runners, count, &trial->schedule,
                              trial->progress, failure);
    for (int i = 0; i < count; i++)
        ((struct contender *)runners[i].context)->timing = runners[i].timing;
    free(runners);
    return timed;
}

static bool set_up(struct trial *trial, struct failure *failure) {
    if (!scope_stream(&trial->scope, &trial->stream, failure))
        return false;
    trial->workspace =
        scope_allocate(&trial->scope, MEMORY_DEVICE, trial->workspace_bytes, failure);
    if (!trial->workspace || !trial->workload->prepare(trial, failure))
        return false;
    for (int i = 0; i < trial->contender_count; i++) {
        struct contender *contender = &trial->contenders[i];
        if (contender_is_in(contender) && contender->kernel->set_up)
            contender->kernel->set_up(contender, &contender->failure);
        if (!goes_on(contender, failure))
            return false;
    }
    return true;
}

static bool run_steps(struct trial *trial, struct failure *failure) {
    /* First without workspaces, so that no launch is planned for a size that cannot be held. */
    if (!budget_memory(trial, failure))
        return false;
    for (int i = 0; i < trial->contender_count; i++) {
        if (contender_is_in(&trial->contenders[i]))
            plan(&trial->contenders[i]);
        if (!goes_on(&trial->contenders[i], failure))
            return false;
    }
    if (trial->problem.count == 0) {
        for (int i = 0; i < trial->contender_count; i++)
            trial->contenders[i].checked = contender_is_in(&trial->contenders[i]);
        trial->preview_of = trial->contenders;
        return true;
    }
    if (!budget_memory(trial, failure))
        return false;
    if (count_in(trial) == 0)
        return true;
    return set_up(trial, failure) && time_and_check(trial, failure) &&
           (!trial->workload->cross_examine || trial->workload->cross_examine(trial, failure));
}

bool trial_run(struct trial *trial, struct failure *failure) {
    trial->scope = (struct scope){.device = trial->device};
    trial->upload_s = trial->download_s = trial->host_s = NAN;
    if (trial->workload->add_yardsticks)
        trial->workload->add_yardsticks(trial);
    for (int i = 0; i < trial->contender_count; i++) {
        trial->contenders[i].trial = trial;
        trial->contenders[i].kernel = trial->contenders[i].request.kernel;
        trial->contenders[i].rel_error = NAN;
    }

    struct failure stop = {0};
    if (run_steps(trial, &stop))
        return true;
    for (int i = 0; i < trial->contender_count; i++)
        if (contender_is_in(&trial->contenders[i]))
            trial->contenders[i].failure = stop;
    if (!is_local(&stop))
        *failure = stop;
    return is_local(&stop);
}

void trial_close(struct trial *trial) {
    scope_close(&trial->scope);
}

/* The contenders that the options ask for, and their ids. */
#include "commands/sweep/parts.h"

#include <stdio.h>

static int64_t current_kernel(const struct sweep *sweep) {
    return argument_value(sweep->arguments, sweep->command->kernel_option).count;
}

bool asks_for_all(const struct sweep *sweep) {
    return current_kernel(sweep) > kernel_count(sweep->command->workload->kernels);
}

struct request current_request(const struct sweep *sweep) {
    return sweep->command->read_request ? sweep->command->read_request(sweep->arguments)
                                        : (struct request){0};
}

/* An id names only the settings that the kernel takes, so varying another repeats no row. */
static void add_contender(struct sweep *sweep, struct trial *trial, const char *problem_name,
                          const struct kernel_row *kernel) {
    const struct timed_command *command = sweep->command;
    struct asking *asking = &sweep->askings[trial->contender_count];
    *asking = (struct asking){
        .requested = command->kernel_option->choice((int)current_kernel(sweep)).name,
        .offered = asks_for_all(sweep) ||
                   (command->kernel_is_the_problem && !given(sweep, command->kernel_option))};
    struct label settings = unusual_conditions(sweep->arguments);
    for (const struct setting_option *at = command->settings; at->option; at++) {
        struct option_value value = argument_value(sweep->arguments, at->option);
        bool applies = kernel ? kernel->settings & at->setting : given(sweep, at->option);
        if (applies && (given(sweep, at->option) || at->option->default_text))
            settings = label_format(
                "%s/%s=%s", settings.text, at->option->name,
                label_short_shape(value.rank ? value.shape : shape_line(value.count)).text);
    }
    snprintf(asking->id, sizeof asking->id, "%s/%s/%s%s", sweep->report->command,
             kernel ? kernel->name : asking->requested, problem_name, settings.text);
    for (int i = 0; i < trial->contender_count; i++) {
        if (strcmp(sweep->askings[i].id, asking->id) == 0) {
            sweep->askings[i].offered &= asking->offered;
            return;
        }
    }
    struct contender *contender = &trial->contenders[trial->contender_count++];
    *contender = (struct contender){.request = current_request(sweep)};
    contender->request.kernel = kernel;
}

void add_contenders(struct sweep *sweep, struct trial *trial, const char *problem_name) {
    const struct kernel_row *kernels = trial->workload->kernels;
    do {
        int64_t choice = current_kernel(sweep);
        if (!asks_for_all(sweep))
            add_contender(sweep, trial, problem_name,
                          choice < kernel_count(kernels) ? &kernels[choice] : NULL);
        for (const struct kernel_row *kernel = kernels; asks_for_all(sweep) && kernel->name;
             kernel++)
            if (kernel_takes(kernel, &trial->problem))
                add_contender(sweep, trial, problem_name, kernel);
    } while (arguments_advance(sweep->arguments, sweep->row_options));
}

#include "commands/sweep.h"

#include "commands/machine.h"
#include "commands/streaming.h"
#include "report/progress_bar.h"
#include "report/timeline.h"
#include "workloads/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* How a contender was asked for. */
struct asking {
    char id[sizeof((struct timed_row *)0)->id];
    const char *requested;
    bool offered; /* by `all`, and not by name */
};

struct sweep {
    const struct timed_command *command;
    struct arguments *arguments;
    struct report *report;
    const struct option_row *row_options[MOST_SETTINGS + 2]; /* the kernel, the settings, NULL */
    int64_t problems, most_contenders;
    struct files files;
    struct device device;
    struct contender *contenders;
    struct asking *askings;
    unsigned settings_taken;
    struct progress_bar bar;
};

void size_vectors(struct files *files, int64_t count, struct problem *problem) {
    if (!files->given)
        files->result = (struct npy_header){.rank = 1, .sides = {count}};
    problem_resize(problem, npy_count(&files->result));
}

static bool given(const struct sweep *sweep, const struct option_row *option) {
    return argument_given(sweep->arguments, option);
}

static int64_t current_kernel(const struct sweep *sweep) {
    return argument_value(sweep->arguments, sweep->command->kernel_option).count;
}

static bool asks_for_all(const struct sweep *sweep) {
    return current_kernel(sweep) > kernel_count(sweep->command->workload->kernels);
}

static struct request current_request(const struct sweep *sweep) {
    return sweep->command->read_request ? sweep->command->read_request(sweep->arguments)
                                        : (struct request){0};
}

static enum element_type current_type(const struct sweep *sweep) {
    const struct option_row *option = sweep->command->dtype_option;
    if (sweep->files.given && !given(sweep, option))
        return sweep->files.type;
    return dtype_of_choice(sweep->command->workload,
                           argument_value(sweep->arguments, option).count);
}

/* Counts the rows, and checks each launch shape against the limits of all devices, so that bad
 * usage is reported before any work and also where there is no GPU. */
static bool check_rows(struct sweep *sweep, struct failure *failure) {
    const struct timed_command *command = sweep->command;
    const struct device_facts limits = facts_of_any_device();
    sweep->problems = arguments_combinations(sweep->arguments, command->problem_options);
    int64_t combinations = arguments_combinations(sweep->arguments, sweep->row_options);
    if (count_times(sweep->problems, combinations) > MOST_ROWS) {
        failure_set(failure, &cause_usage,
                    "these lists make %" PRId64 " combinations, and the limit is %d",
                    count_times(sweep->problems, combinations), MOST_ROWS);
        return WITH_FIX(failure, "Use shorter lists, or several runs.");
    }
    do {
        struct request request = current_request(sweep);
        if (!block_within_limits(&limits, request.block, failure) ||
            !grid_within_limits(&limits, request.grid, failure))
            return false;
        sweep->most_contenders +=
            asks_for_all(sweep) ? kernel_count(command->workload->kernels) : 1;
    } while (arguments_advance(sweep->arguments, sweep->row_options));

    if (given(sweep, &output_option) && sweep->problems * sweep->most_contenders > 1) {
        failure_set(failure, &cause_usage, "-o saves one result, and this asks for several rows");
        return WITH_FIX(failure, "Give one value for each option, and one --%s.",
                        command->kernel_option->name);
    }
    return true;
}

static bool check_options(struct sweep *sweep, struct failure *failure) {
    const struct timed_command *command = sweep->command;
    const struct option_row *const generating[] = {command->size_option, &fill_option,
                                                   &seed_option};
    for (int i = 0; sweep->arguments->operand_count == 2 && i < LENGTH_OF(generating); i++) {
        if (given(sweep, generating[i])) {
            failure_set(failure, &cause_usage, "--%s contradicts the files, which are the data",
                        generating[i]->name);
            return WITH_FIX(failure, "Drop --%s, or the files.", generating[i]->name);
        }
    }
    if (given(sweep, &show_option) && chosen_format(sweep->arguments) == FORMAT_CSV)
        report_warn(sweep->report, "CSV has no place for the values of --show; use --json or -o");
    if (given(sweep, &timeline_option) && chosen_format(sweep->arguments) != FORMAT_TABLE) {
        failure_set(failure, &cause_usage, "--timeline is a picture, and goes only with a table");
        return WITH_FIX(failure, "Use --trace FILE beside --json or --csv.");
    }
    enum rate_kind kind = argument_value(sweep->arguments, &min_option).rate.kind;
    if (given(sweep, &min_option) && kind != RATE_OF_PEAK && kind != command->rate_kind) {
        failure_set(failure, &cause_usage, "--min is in a unit that %s does not measure",
                    sweep->report->command);
        return WITH_FIX(failure, "Give it in %s.",
                        command->rate_kind == RATE_BYTES ? "GB/s" : "TFLOP/s");
    }
    return timing_options_agree(sweep->arguments, failure) && check_rows(sweep, failure);
}

static bool check_files(struct sweep *sweep, struct failure *failure) {
    const struct option_row *const dtype_list[] = {sweep->command->dtype_option, NULL};
    bool converted = given(sweep, dtype_list[0]);
    const enum file_reading in_windows = sweep->problems == 1 ? READ_ONCE : READ_REPEATEDLY;
    if (!files_load(sweep->arguments, sweep->command->streams_files ? in_windows : READ_WHOLE,
                    &sweep->files, failure))
        return false;
    if (!sweep->files.given)
        return true;
    if (!sweep->command->match_files(&sweep->files, converted, failure))
        return false;
    while (converted) {
        if (!files_fit(&sweep->files, current_type(sweep), sweep->report, failure))
            return false;
        converted = arguments_advance(sweep->arguments, dtype_list);
    }
    return true;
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

static void add_contenders(struct sweep *sweep, struct trial *trial, const char *problem_name) {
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

static void warn_of_unused_settings(const struct sweep *sweep, unsigned taken,
                                    const char *kernels) {
    for (const struct setting_option *at = sweep->command->settings; at->option; at++)
        if (given(sweep, at->option) && !(taken & at->setting))
            report_warn(sweep->report, "--%s has no effect on %s", at->option->name, kernels);
}

static bool add_rows(struct sweep *sweep, struct trial *trial, struct failure *failure) {
    struct rate floor = argument_value(sweep->arguments, &min_option).rate;
    for (int i = 0; i < trial->contender_count; i++) {
        struct contender *contender = &trial->contenders[i];
        const struct cause *cause = contender->failure.cause;
        if (contender->is_yardstick && cause == &cause_wrong_result)
            failure_keep_gravest(&sweep->report->failure, &contender->failure);
        if (contender->is_yardstick || cause == &cause_interrupted || cause == &cause_usage ||
            cause == &cause_bad_input)
            continue;
        struct timed_row *row = report_add_row(sweep->report, failure);
        if (!row)
            return false;
        copy_string(row->id, sizeof row->id, sweep->askings[i].id);
        row->requested = sweep->askings[i].requested;
        outcome_measure(contender, row, sweep->report);
        sweep->command->describe(contender, row, sweep->report);
        outcome_judge(contender, sweep->askings[i].offered,
                      given(sweep, &min_option) ? &floor : NULL, row, sweep->report);
        if (!outcome_trace(contender, sweep->report, failure))
            return false;
        unsigned taken = contender->kernel ? contender->kernel->settings : 0;
        sweep->settings_taken |= taken;
        if (contender->kernel && !contender->request.kernel) {
            warn_of_unused_settings(sweep, taken, contender->kernel->name);
            sweep->settings_taken = ~0U; /* that says it all */
        }
    }
    return true;
}

/* --show and -o, from a result that has passed every check. */
static bool deliver(struct sweep *sweep, const struct trial *trial, struct failure *failure) {
    struct files *files = &sweep->files;
    if (!trial->preview_of || !contender_is_in(trial->preview_of))
        return true;
    if (!files->given || given(sweep, sweep->command->dtype_option))
        files->result.type = npy_type_for(result_type(trial->problem.type));
    if (given(sweep, &show_option) && !sweep->report->values &&
        !outcome_show(trial, files->result.type, sweep->report, failure))
        return false;
    if (!files->output.path)
        return true;
    return (trial->feed ||
            sink_write_elements(&files->output, &files->result, result_type(trial->problem.type),
                                trial->result, trial->problem.count, failure)) &&
           sink_commit(&files->output, failure);
}

static bool run_problem(struct sweep *sweep, struct failure *failure) {
    struct source data = {.fill = (enum fill)argument_value(sweep->arguments, &fill_option).count,
                          .seed = (uint64_t)argument_value(sweep->arguments, &seed_option).count};
    struct trial trial = {.workload = sweep->command->workload,
                          .device = &sweep->device,
                          .problem = {.type = current_type(sweep), .a = data, .b = data},
                          .schedule = chosen_schedule(sweep->arguments, &sweep->device.facts),
                          .progress = &sweep->bar.progress,
                          .contenders = sweep->contenders,
                          .preview_count = argument_value(sweep->arguments, &show_option).count,
                          .wants_traces =
                              given(sweep, &timeline_option) || given(sweep, &trace_option)};
    trial.problem.b.is_b = true;
    if (sweep->files.given) {
        trial.problem.a.array = &sweep->files.a;
        trial.problem.b.array = &sweep->files.b;
    }
    sweep->bar.caption = sweep->command->read_problem(sweep->arguments, &sweep->device.facts,
                                                      &sweep->files, &trial.problem);
    add_contenders(sweep, &trial, sweep->bar.caption.text);
    progress_report(trial.progress, 0);

    struct streaming streaming = {0};
    bool ran =
        !sweep->files.streamed || streaming_attach(&streaming, &sweep->files, &trial, failure);
    if (ran) {
        ran = trial_run(&trial, failure);
        ran = add_rows(sweep, &trial, failure) && ran && deliver(sweep, &trial, failure);
        trial_close(&trial);
    }
    streaming_close(&streaming);
    return ran;
}

static bool run_problems(struct sweep *sweep, struct failure *failure) {
    sweep->contenders =
        calloc((size_t)sweep->most_contenders + MOST_YARDSTICKS, sizeof *sweep->contenders);
    sweep->askings = calloc((size_t)sweep->most_contenders + 1, sizeof *sweep->askings);
    if (!sweep->contenders || !sweep->askings)
        return FAIL(failure, &cause_out_of_memory, "the host is out of memory");
    sweep->bar.progress.span = 1.0 / (double)sweep->problems;
    do {
        bool repeats = sweep->command->repeats_a_problem &&
                       sweep->command->repeats_a_problem(sweep->arguments);
        if (!repeats && !run_problem(sweep, failure))
            return false;
        sweep->bar.progress.start += sweep->bar.progress.span;
    } while (arguments_advance(sweep->arguments, sweep->command->problem_options));

    if (!sweep->report->failure.cause)
        warn_of_unused_settings(sweep, sweep->settings_taken, "any of these rows");
    for (int64_t i = 0; i < sweep->report->row_count; i++)
        if (strcmp(((const struct timed_row *)report_row(sweep->report, i))->status, "skipped") !=
            0)
            return true;
    return FAIL(failure, &cause_unsupported, "none of the kernels can run here");
}

static bool open_output(struct sweep *sweep, const struct option_row *option, const char *name,
                        struct sink *sink, struct failure *failure) {
    const char *path = argument_value(sweep->arguments, option).text;
    return !path || files_open_output(&sweep->files, sink, name, path, failure);
}

static bool save_trace(struct sweep *sweep, struct failure *failure) {
    if (!sweep->files.trace.path || (!sweep->report->timelines && sweep->report->failure.cause))
        return true;
    struct text text = {0};
    timelines_write_trace(sweep->report, &text);
    return sink_write_text(&sweep->files.trace, &text, failure) &&
           sink_commit(&sweep->files.trace, failure);
}

static void draw_with_timelines(const struct report *report, struct canvas *canvas) {
    table_draw(report, canvas);
    timelines_draw(report, canvas);
}

bool sweep(const struct timed_command *command, struct arguments *arguments, struct report *report,
           struct failure *failure) {
    struct sweep sweep = {
        .command = command,
        .arguments = arguments,
        .report = report,
        .row_options = {command->kernel_is_the_problem ? NULL : command->kernel_option}};
    for (int i = 0; i < MOST_SETTINGS; i++)
        sweep.row_options[i + 1] = command->settings[i].option;
    report->draw = command->draw ? command->draw : table_draw;
    if (argument_given(arguments, &timeline_option))
        report->draw = draw_with_timelines;
    report->drawing = command->view;
    progress_bar_start(&sweep.bar);

    bool swept = check_options(&sweep, failure) && check_files(&sweep, failure) &&
                 open_output(&sweep, &output_option, "-o", &sweep.files.output, failure) &&
                 open_output(&sweep, &trace_option, "--trace", &sweep.files.trace, failure) &&
                 open_chosen_device(arguments, true, report, &sweep.device, failure) &&
                 run_problems(&sweep, failure) && save_trace(&sweep, failure);

    progress_bar_finish(&sweep.bar);
    files_close(&sweep.files);
    free(sweep.contenders);
    free(sweep.askings);
    return swept;
}

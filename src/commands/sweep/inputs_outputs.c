/* A sweep's files and --show, from opening to committing. */
#include "commands/sweep/parts.h"
#include "report/timeline.h"
#include "workloads/contender.h"

static bool open_output(struct sweep *sweep, const struct option_row *option, const char *name,
                        struct sink *sink, struct failure *failure) {
    const char *path = argument_value(sweep->arguments, option).text;
    return !path || files_open_output(&sweep->files, sink, name, path, failure);
}

bool open_files(struct sweep *sweep, struct failure *failure) {
    struct files *files = &sweep->files;
    const enum file_reading in_windows = sweep->problems == 1 ? READ_ONCE : READ_REPEATEDLY;
    return files_open(sweep->arguments, sweep->command->streams_files ? in_windows : READ_WHOLE,
                      files, failure) &&
           (!files->given || sweep->command->match_files(files, failure)) &&
           files_drain_pipes(files, failure) &&
           open_output(sweep, &output_option, "-o", &files->output, failure) &&
           open_output(sweep, &trace_option, "--trace", &files->trace, failure);
}

bool read_files(struct sweep *sweep, struct failure *failure) {
    const struct timed_command *command = sweep->command;
    if (!sweep->files.given || sweep->files.streamed || sweep->files_are_read)
        return true;
    sweep->files_are_read = true;
    if (!files_read(&sweep->files, failure))
        return false;
    if (!given(sweep, command->dtype_option))
        return !command->vet_values || command->vet_values(&sweep->files, failure);
    const struct option_values types = argument_values(sweep->arguments, command->dtype_option);
    for (int i = 0; i < types.count; i++)
        if (!files_fit(&sweep->files, dtype_of_choice(command->workload, types.items[i].count),
                       sweep->report, failure))
            return false;
    return true;
}

/* Only from a result that has passed every check. */
bool deliver_result(struct sweep *sweep, const struct trial *trial, struct failure *failure) {
    struct files *files = &sweep->files;
    const enum element_type type = result_type(trial->problem.type);
    if (!trial->preview_of || !contender_is_in(trial->preview_of))
        return true;
    if (!files->given || given(sweep, sweep->command->dtype_option))
        files->result.type = npy_type_for(type);
    if (given(sweep, &show_option) && !sweep->report->values &&
        !outcome_show(trial, files->result.type, sweep->report, failure))
        return false;
    sweep->has_result = files->output.path != NULL;
    return !sweep->has_result || trial->feed ||
           sink_write_elements(&files->output, &files->result, type, trial->result,
                               trial->problem.count, failure);
}

/* Both are written before either is put in place. */
bool commit_files(struct sweep *sweep, struct failure *failure) {
    struct files *files = &sweep->files;
    const bool has_trace =
        files->trace.path && (sweep->report->timelines || !sweep->report->failure.cause);
    if (has_trace) {
        struct text text = {0};
        timelines_write_trace(sweep->report, &text);
        if (!sink_write_text(&files->trace, &text, failure))
            return false;
    }
    return (!sweep->has_result || sink_commit(&files->output, failure)) &&
           (!has_trace || sink_commit(&files->trace, failure));
}

#include "commands/files.h"

#include "data/convert.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

bool files_load(const struct arguments *arguments, struct files *files, struct failure *failure) {
    if (arguments->operand_count == 0)
        return true;
    if (arguments->operand_count != 2) {
        failure_set(failure, &cause_usage,
                    "expected two .npy files or none, and got %d, from '%s' on",
                    arguments->operand_count, arguments->operands[0]);
        return WITH_FIX(failure, "Write A.npy B.npy -o C.npy; or for generated data, --size N.");
    }
    files->given = true;
    return array_load(arguments->operands[0], &files->a, failure) &&
           array_load(arguments->operands[1], &files->b, failure);
}

bool files_open_output(struct files *files, const char *path, struct failure *failure) {
    struct stat existing, standard_output;
    bool exists = stat(path, &existing) == 0;
    bool is_report =
        exists && !S_ISCHR(existing.st_mode) && fstat(STDOUT_FILENO, &standard_output) == 0 &&
        existing.st_dev == standard_output.st_dev && existing.st_ino == standard_output.st_ino;
    if (is_report || strcmp(path, "-") == 0) {
        failure_set(failure, &cause_usage,
                    "-o cannot write to standard output, where the report goes");
        return WITH_FIX(failure, "Give it a file name, or a named pipe.");
    }
    const struct array *const inputs[] = {&files->a, &files->b};
    for (int i = 0; files->given && i < LENGTH_OF(inputs); i++) {
        if (exists && existing.st_dev == inputs[i]->file_system &&
            existing.st_ino == inputs[i]->inode) {
            failure_set(failure, &cause_usage, "-o %s would replace the input %s", path,
                        inputs[i]->path);
            return WITH_FIX(failure, "Save the result under another name.");
        }
    }
    return sink_open(&files->output, path, failure);
}

void files_close(struct files *files) {
    array_free(&files->a);
    array_free(&files->b);
    sink_close(&files->output);
}

bool files_match_shapes(struct files *files, struct failure *failure) {
    const struct npy_header *a = &files->a.header, *b = &files->b.header;
    if (a->rank != b->rank || memcmp(a->sides, b->sides, sizeof a->sides) != 0) {
        failure_set(failure, &cause_bad_input, "the shapes differ: %s is %s, and %s is %s",
                    files->a.path, npy_shape_label(a).text, files->b.path, npy_shape_label(b).text);
        return WITH_FIX(failure, "Give two arrays of the same shape; cudakit does not broadcast.");
    }
    files->result = *a;
    return true;
}

static bool misfit(const struct array *array, int64_t position, enum element_type type,
                   struct failure *failure) {
    failure_set(failure, &cause_bad_input,
                "%s: element %" PRId64 " is %.20Lg, which does not fit in %s", array->path,
                position, array_value(array, position), dtypes[type].name);
    return WITH_FIX(failure, "Scale or round the data, or use a --dtype that holds it.");
}

bool files_fit(const struct files *files, enum element_type type, struct report *report,
               struct failure *failure) {
    const struct array *const inputs[] = {&files->a, &files->b};
    for (int i = 0; i < LENGTH_OF(inputs); i++) {
        const struct array *array = inputs[i];
        struct survey survey = array_survey(array, type);
        if (survey.first_misfit >= 0)
            return misfit(array, survey.first_misfit, type, failure);
        if (survey.rounded > 0 && !report)
            return misfit(array, survey.first_rounded, type, failure);
        if (survey.rounded > 0)
            report_warn(report,
                        "converting %s from %s to %s rounded %" PRId64 " of its %" PRId64
                        " values, by up to %.3g%%",
                        array->path, npy_type_name(array->header.type).text, dtypes[type].name,
                        survey.rounded, array->count, 100 * survey.largest_change);
    }
    return true;
}

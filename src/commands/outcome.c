#include "commands/outcome.h"

#include "workloads/trial.h"

#include <inttypes.h>
#include <stdlib.h>

void outcome_measure(const struct contender *contender, struct timed_row *row,
                     struct report *report) {
    const struct trial *trial = contender->trial;
    if (contender->checked)
        row->wrong = contender->verdict.wrong;
    if (contender->verdict.wrong > 0)
        row->first_wrong = contender->verdict.first_wrong;
    if (contender->checked)
        row->runs = contender->timing.runs;
    if (isnan(contender_seconds(contender)))
        return;

    const struct summary *seconds = &contender->timing.seconds;
    row->launches_per_run = contender->timing.launches_per_run;
    row->median_s = seconds->median;
    row->min_s = seconds->least;
    row->max_s = seconds->most;
    row->noise = seconds->noise;
    row->rate = trial->workload->work(&trial->problem) / seconds->median;
    row->peak_fraction = row->rate / trial->workload->peak(&trial->device->facts, &trial->problem);
    if (contender->verdict.overflowed > 0)
        report_warn(report,
                    "%" PRId64 " results overflowed %s; use a wider --dtype, or scale the data",
                    contender->verdict.overflowed, dtypes[result_type(trial->problem.type)].name);
    if (contender->plan.warning)
        report_warn(report, "%s", contender->plan.warning);
    row->note = contender->plan.note;
}

static struct label rate_label(enum rate_kind kind, double value) {
    if (kind == RATE_OF_PEAK)
        return label_format("%.1f%% of the peak", 100 * value);
    return kind == RATE_BYTES ? label_format("%s GB/s", label_figure(value / 1e9).text)
                              : label_format("%s TFLOP/s", label_figure(value / 1e12).text);
}

static void hold_to_floor(const struct rate *floor, const struct timed_row *row,
                          struct failure *failure) {
    double value = floor->kind == RATE_OF_PEAK ? row->peak_fraction : row->rate;
    if (isnan(row->rate)) {
        failure_set(failure, &cause_unsupported, "an empty result has no rate to hold to --min");
    } else if (isnan(value)) {
        failure_set(failure, &cause_unsupported,
                    "--min is a share of the peak, which is unknown here");
        failure_set_fix(failure, "Give --min a rate with its unit.");
    } else if (value < floor->value) {
        failure_set(failure, &cause_too_slow, "%s is below the floor of %s",
                    rate_label(floor->kind, value).text,
                    rate_label(floor->kind, floor->value).text);
    }
}

static const char *status_of(const struct failure *failure, bool ran) {
    if (!failure->cause)
        return "passed";
    if (failure->cause == &cause_too_slow)
        return "slow";
    if (failure->cause == &cause_wrong_result)
        return "failed";
    return failure->cause == &cause_unsupported && !ran ? "skipped" : "error";
}

void outcome_judge(const struct contender *contender, bool offered, const struct rate *floor,
                   struct timed_row *row, struct report *report) {
    struct failure failure = contender->failure;
    if (!failure.cause && floor)
        hold_to_floor(floor, row, &failure);
    row->status = status_of(&failure, contender->checked);
    copy_string(row->reason, sizeof row->reason, failure.message);
    if (!failure.cause || (offered && contender->failure.cause == &cause_unsupported))
        return;

    struct failure named;
    failure_set(&named, failure.cause, "%s: %s", row->id, failure.message);
    failure_set_fix(&named, "%s", failure.fix);
    failure_keep_gravest(&report->failure, &named);
}

bool outcome_show(const struct trial *trial, struct npy_type saved_as, struct report *report,
                  struct failure *failure) {
    const int64_t count = count_min(trial->preview_count, trial->problem.count);
    report->values = calloc((size_t)count + 1, sizeof *report->values);
    if (!report->values)
        return FAIL(failure, &cause_out_of_memory, "no memory for the values of --show");
    for (; report->value_count < count; report->value_count++) {
        unsigned char element[sizeof(uint64_t)];
        npy_store(saved_as, element, result_type(trial->problem.type), trial->preview,
                  report->value_count);
        long double value = npy_load(saved_as, element);
        struct cell *cell = &report->values[report->value_count];
        if (saved_as.kind == NPY_FLOAT)
            *cell = (struct cell){.kind = CELL_REAL, .real = (double)value};
        else if (value > INT64_MAX)
            *cell = (struct cell){.kind = CELL_UNSIGNED, .integer = (int64_t)(uint64_t)value};
        else
            *cell = (struct cell){.kind = CELL_INTEGER, .integer = (int64_t)value};
    }
    return true;
}

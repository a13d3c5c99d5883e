/* The options and columns that all timed commands share. */
#ifndef COMMANDS_SWEEP_TIMED_H
#define COMMANDS_SWEEP_TIMED_H

#include "commands/command.h"
#include "workloads/workload.h"

extern const struct option_row *const timing_options[], *const data_options[];
extern const struct option_row min_option, seed_option, fill_option, show_option, output_option,
    timeline_option, trace_option;

/* The start of every timed command's row. */
struct timed_row {
    char id[224];
    const char *requested, *status, *note;
    char reason[256];
    int64_t wrong, first_wrong, runs, launches_per_run;
    double median_s, min_s, max_s, noise, peak_fraction;
    double rate; /* each command gives this a key with its unit */
};

extern const struct column timed_columns[];

bool timing_options_agree(const struct arguments *arguments, struct failure *failure);
struct schedule chosen_schedule(const struct arguments *arguments,
                                const struct device_facts *facts);

/* For the id: "/fill=ramp/cache=cold", leaving out what is as by default. */
struct label unusual_conditions(const struct arguments *arguments);

/* The choices of --memory. */
struct choice memory_choice(int index);

/* The choices of --kernel: the table's rows, then best, then all. */
struct choice kernel_choice(const struct workload *workload, int index);

/* The choices of --dtype: those that some kernel of the workload takes. */
struct choice dtype_choice(const struct workload *workload, int index);
enum element_type dtype_of_choice(const struct workload *workload, int64_t index);

#endif

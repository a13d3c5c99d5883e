/* From a finished trial to the report. */
#ifndef COMMANDS_SWEEP_OUTCOME_H
#define COMMANDS_SWEEP_OUTCOME_H

#include "commands/sweep/timed.h"

/* The figures, which only a contender that passed has. */
void outcome_measure(const struct contender *contender, struct timed_row *row,
                     struct report *report);

/* The status and the reason. What went wrong is also entered in the report's failure, unless the
 * kernel was only `offered` (by `all`) and cannot run. `floor` is --min's, or NULL. */
void outcome_judge(const struct contender *contender, bool offered, const struct rate *floor,
                   struct timed_row *row, struct report *report);

/* For a trial on generated data that touches so many bytes of the device's memory. */
void warn_if_in_l2(const struct trial *trial, int64_t bytes, struct report *report);

/* Gives the report's last row the timeline of a contender that passed and has a trace. */
bool outcome_trace(const struct contender *contender, struct report *report,
                   struct failure *failure);

/* Copies the trial's preview into the report, as they would be saved in `saved_as`. */
bool outcome_show(const struct trial *trial, struct npy_type saved_as, struct report *report,
                  struct failure *failure);

#endif

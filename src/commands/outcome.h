/* From a finished trial to the report. */
#ifndef COMMANDS_OUTCOME_H
#define COMMANDS_OUTCOME_H

#include "commands/timed.h"

/* The figures, which only a contender that passed has. */
void outcome_measure(const struct contender *contender, struct timed_row *row,
                     struct report *report);

/* The status and the reason. What went wrong is also entered in the report's failure, unless the
 * kernel was only `offered` (by `all`) and cannot run. `floor` is --min's, or NULL. */
void outcome_judge(const struct contender *contender, bool offered, const struct rate *floor,
                   struct timed_row *row, struct report *report);

/* Copies the trial's preview into the report, as they would be saved in `saved_as`. */
bool outcome_show(const struct trial *trial, struct npy_type saved_as, struct report *report,
                  struct failure *failure);

#endif

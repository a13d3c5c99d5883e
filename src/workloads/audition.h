/* `best`, for a workload whose fastest kernel depends on the machine: a short race on the start of
 * the data picks it. The race's times are not reported. */
#ifndef WORKLOADS_AUDITION_H
#define WORKLOADS_AUDITION_H

#include "workloads/workload.h"

/* Widens a planned contender's needs to those of every candidate, or gives it a failure. */
void audition_reserve(struct contender *contender);

/* In place of `set_up`: hands the contender over to the winner. */
bool audition_hold(struct contender *contender, struct failure *failure);

#endif

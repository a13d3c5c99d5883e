/* The parent's part while the GPUs' processes work: it opens their gates, and reports progress. */
#ifndef CHECK_CONDUCT_H
#define CHECK_CONDUCT_H

#include "check/checkup.h"

/* Runs the probe, whose selector and timeout are set, with a checkup as each GPU's record; the
 * caller frees `records`. `caption` is kept up to date for `progress`. An interruption is no
 * failure. */
bool conduct(struct probe *probe, double soak_s, struct progress *progress, struct label *caption,
             struct failure *failure);

#endif

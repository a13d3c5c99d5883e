/* SIGINT and SIGTERM set a flag. Long loops poll it and fail, so the rows finished so far are
 * printed and temporary files removed before main dies by the same signal. If that has not
 * happened ten seconds later, as when a call into the driver never returns, the process just dies.
 */
#ifndef BASE_INTERRUPT_H
#define BASE_INTERRUPT_H

#include "base/failure.h"

void interrupt_catch(void);

/* A file to remove if the process has to die that way. There can be two. */
void interrupt_guard_file(const char *path);
void interrupt_release_file(const char *path);

/* The signal that arrived, or 0. */
int interrupt_signal(void);

/* How often the process has been resumed, as after Ctrl-Z. A time across a change in this is void.
 */
int interrupt_resumptions(void);

/* True until a signal arrives; then fails with cause_interrupted. */
bool keep_going(struct failure *failure);

/* Ends the process by the signal that arrived, if any did. */
void interrupt_deliver(void);

#endif

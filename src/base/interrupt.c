#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 10,
    MOST_GUARDED = 2,
};

static atomic_int arrived, resumptions;
static const char *_Atomic guarded_files[MOST_GUARDED];

static void give_up(int number) {
    (void)number;
    for (int i = 0; i < MOST_GUARDED; i++) {
        const char *path = guarded_files[i];
        if (path)
            unlink(path);
    }
    interrupt_deliver();
}

static void note(int number) {
    if (atomic_exchange(&arrived, number) == 0) {
        signal(SIGALRM, give_up);
        alarm(PATIENCE_SECONDS);
    }
}

static void replace_guarded(const char *old, const char *new) {
    for (int i = 0; i < MOST_GUARDED; i++) {
        if (guarded_files[i] == old) {
            guarded_files[i] = new;
            return;
        }
    }
}

void interrupt_guard_file(const char *path) {
    replace_guarded(NULL, path);
}

void interrupt_release_file(const char *path) {
    replace_guarded(path, NULL);
}

static void catch_unless_ignored(int number) {
    /* Without SA_RESTART, a read from a silent pipe returns and sees the flag. */
    struct sigaction action = {.sa_handler = note}, before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

static void note_resumption(int number) {
    (void)number;
    resumptions++;
}

int interrupt_resumptions(void) {
    return resumptions;
}

void interrupt_catch(void) {
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = note_resumption, .sa_flags = SA_RESTART},
              NULL);
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGTERM);
}

int interrupt_signal(void) {
    return arrived;
}

bool keep_going(struct failure *failure) {
    if (!arrived)
        return true;
    return FAIL(failure, &cause_interrupted, "stopped by %s",
                arrived == SIGINT ? "SIGINT" : "SIGTERM");
}

void interrupt_deliver(void) {
    if (arrived) {
        signal(arrived, SIG_DFL);
        raise(arrived);
    }
}

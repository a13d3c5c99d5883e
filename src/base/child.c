#include "base/child.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void live(struct child *self, int pipe, child_work *work, void *context) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    self->pipe = fcntl(pipe, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (nowhere < 0 || dup2(nowhere, stream) < 0)
            close(stream);
    work(self, context);
    child_send(self);
    _exit(0);
}

bool child_start(struct child *child, child_work *work, void *context, struct failure *failure) {
    int ends[2];
    signal(SIGCHLD, SIG_DFL); /* if it was left ignored, no child's fate could be learnt */
    child->incoming = malloc(child->record_bytes + child->annex_bytes);
    if (!child->incoming || pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(failure, &cause_unsupported, "cannot make a pipe: %s", strerror(errno));
    pid_t process = fork();
    if (process == 0) {
        close(ends[0]);
        live(child, ends[1], work, context);
    }
    int error = errno;
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        return FAIL(failure, &cause_unsupported, "cannot start a process: %s", strerror(error));
    }
    child->process = process;
    child->pipe = ends[0];
    child->heard_at = clock_now();
    return true;
}

void child_send(struct child *self) {
    file_write(self->pipe, self->record, (int64_t)self->record_bytes);
    file_write(self->pipe, self->annex, (int64_t)self->annex_bytes);
}

/* Its pipe has closed, so it is exiting. That can take a moment while the driver lets go of it. */
static void reap(struct child *child, double deadline) {
    const struct timespec moment = {.tv_nsec = 500000};
    int status = 0;
    while (waitpid(child->process, &status, WNOHANG) == 0 && clock_now() < deadline)
        nanosleep(&moment, NULL);
    child->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void receive(struct child *child, double deadline) {
    const size_t whole = child->record_bytes + child->annex_bytes;
    ssize_t got = read(child->pipe, child->incoming + child->received, whole - child->received);
    if (got <= 0) {
        close(child->pipe);
        child->pipe = -1;
        reap(child, fmin(deadline, clock_now() + 1));
        return;
    }
    child->received += (size_t)got;
    child->heard_at = clock_now();
    if (child->received == whole) {
        memcpy(child->record, child->incoming, child->record_bytes);
        if (child->annex)
            memcpy(child->annex, child->incoming + child->record_bytes, child->annex_bytes);
        child->received = 0;
    }
}

bool children_listen(struct child *children, int count, double deadline) {
    struct pollfd pipes[MAX_CHILDREN];
    bool any = false;
    for (int i = 0; i < count; i++) {
        bool running = child_is_running(&children[i]);
        pipes[i] = (struct pollfd){.fd = running ? children[i].pipe : -1, .events = POLLIN};
        any |= running;
    }
    double left = deadline - clock_now();
    if (!any || left <= 0 || interrupt_signal())
        return false;
    if (poll(pipes, (nfds_t)count, (int)ceil(1000 * fmin(left, 0.25))) > 0)
        for (int i = 0; i < count; i++)
            if (pipes[i].revents)
                receive(&children[i], deadline);
    return true;
}

void child_dismiss(struct child *child) {
    if (!child_is_running(child))
        return;
    kill(child->process, SIGKILL);
    close(child->pipe);
    child->pipe = -1;
}

void children_dismiss(struct child *children, int count) {
    for (struct child *child = children; child < children + count; child++) {
        child_dismiss(child);
        free(child->incoming);
    }
}

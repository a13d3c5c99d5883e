#include "base/parallel.h"

#include "base/count.h"
#include "base/host_cores.h"

#include <pthread.h>
#include <stdbool.h>

struct share {
    range_work *work;
    void *context;
    int64_t first, end;
    pthread_t thread;
    int worker;
    bool started;
};

static int workers_allowed;

static void count_workers(void) {
    workers_allowed = (int)count_clamp(host_cores_usable(""), 1, MAX_WORKERS);
}

int parallel_workers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_workers);
    return workers_allowed;
}

static void *do_share(void *argument) {
    const struct share *share = argument;
    share->work(share->context, share->worker, share->first, share->end);
    return NULL;
}

void parallel_for(int64_t count, int64_t grain, range_work *work, void *context) {
    int workers = (int)count_clamp(count / count_max(grain, 1), 1, parallel_workers());
    int64_t each = count_pieces(count, workers);
    struct share shares[MAX_WORKERS];
    for (int i = 0; i < workers; i++) {
        struct share *share = &shares[i];
        *share = (struct share){.work = work,
                                .context = context,
                                .worker = i,
                                .first = count_min(i * each, count),
                                .end = count_min((i + 1) * each, count)};
        share->started = i > 0 && pthread_create(&share->thread, NULL, do_share, share) == 0;
    }
    for (int i = 0; i < workers; i++) {
        if (shares[i].started)
            pthread_join(shares[i].thread, NULL);
        else
            do_share(&shares[i]);
    }
}

#include "commands/sweep/streaming.h"

static bool load(struct feed *feed, int64_t first, int64_t count, struct failure *failure) {
    struct streaming *streaming = (struct streaming *)feed;
    const struct files *files = streaming->files;
    for (int i = 0; i < LENGTH_OF(streaming->windows); i++)
        if (!array_read_window(i == 0 ? &files->a : &files->b, first, count, &streaming->windows[i],
                               failure) ||
            !array_fits(&streaming->windows[i], files->type, NULL, failure))
            return false;
    return true;
}

static bool store(struct feed *feed, const void *result, int64_t count, struct failure *failure) {
    struct files *files = ((struct streaming *)feed)->files;
    return !files->output.path ||
           sink_write_elements(&files->output, &files->result, files->type, result, count, failure);
}

bool streaming_attach(struct streaming *streaming, struct files *files, struct trial *trial,
                      struct failure *failure) {
    struct problem *problem = &trial->problem;
    *streaming = (struct streaming){.feed = {.count = problem->count, .load = load, .store = store},
                                    .files = files};
    files->result.fortran_order = files->a.header.fortran_order;
    problem->a.array = &streaming->windows[0];
    problem->b.array = &streaming->windows[1];
    problem_resize(problem, FILE_WINDOW_ELEMENTS);
    trial->feed = &streaming->feed;
    return load(trial->feed, 0, problem->count, failure);
}

void streaming_close(struct streaming *streaming) {
    for (int i = 0; i < LENGTH_OF(streaming->windows); i++)
        array_free(&streaming->windows[i]);
}

#include "diagnose/attempt.h"

#include "device/gpu.h"

struct attempt attempt_begin(int index) {
    struct attempt attempt = {.facts = facts_unknown(), .free_bytes = COUNT_UNKNOWN};
    attempt.facts.is_gpu = true;
    attempt.facts.index = index;
    return attempt;
}

bool attempt_note_failure(struct attempt *attempt) {
    attempt->cuda_error = gpu_last_error();
    return false;
}

static bool advance(struct attempt *attempt, bool succeeded) {
    attempt->stage += succeeded;
    return succeeded || attempt_note_failure(attempt);
}

void attempt_load(struct attempt *attempt) {
    driver_library_inspect(&attempt->library);
    advance(attempt, true);
}

bool attempt_start(struct attempt *attempt) {
    bool started = advance(attempt, gpu_start(&attempt->gpu_count, &attempt->failure));
    attempt->driver_api = gpu_driver_version();
    return started;
}

bool attempt_describe(struct attempt *attempt) {
    return advance(attempt,
                   gpu_describe((int)attempt->facts.index, &attempt->facts, &attempt->failure));
}

bool attempt_open(struct attempt *attempt, struct device *device) {
    return advance(attempt, gpu_open(&attempt->facts, device, &attempt->failure));
}

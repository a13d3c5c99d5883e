/* A speed, or a floor for one. */
#ifndef BASE_RATE_H
#define BASE_RATE_H

enum rate_kind {
    RATE_BYTES,
    RATE_FLOP,
    RATE_OF_PEAK,
};

struct rate {
    enum rate_kind kind;
    double value; /* bytes or FLOP a second, or a fraction of the peak */
};

#endif

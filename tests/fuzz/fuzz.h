/* A target is one function that libFuzzer calls with each input; it aborts where a claim fails. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

#define REQUIRE(claim) ((claim) ? (void)0 : (fprintf(stderr, "not true: %s\n", #claim), abort()))

#endif

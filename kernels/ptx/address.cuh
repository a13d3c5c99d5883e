#pragma once

#include <stdint.h>

namespace ptx {

// Instructions that work on shared memory take a 32-bit offset into it, not a pointer.
__device__ inline uint32_t shared_address(const void *pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

} // namespace ptx

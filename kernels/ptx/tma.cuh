// The copy engine (sm_90): boxes of a matrix to and from shared memory. A box is named by its first
// column and row. What lies outside the matrix is loaded as zeros, and not stored.
#pragma once

#include "mbarrier.cuh"

struct tensor_map;

namespace ptx {

// True in one lane of the warp. Unlike a test of the lane's number, this tells the compiler that
// only one thread goes on, which spares it a loop over the lanes around every copy.
__device__ inline bool is_elected() {
    unsigned elected;
    asm volatile("{\n"
                 ".reg .pred chosen;\n"
                 "elect.sync _|chosen, 0xffffffff;\n"
                 "selp.u32 %0, 1, 0, chosen;\n"
                 "}"
                 : "=r"(elected));
    return elected;
}

// Lane 0's value. The compiler then knows that the whole warp has it, and keeps it only once.
template <typename T>
__device__ T uniform(T value) {
    return __shfl_sync(~0u, value, 0);
}

__device__ inline void prefetch_map(const tensor_map &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// The box's bytes are counted on `landed`.
__device__ inline void load_box(void *to, const tensor_map &map, int column, int row,
                                mbarrier &landed) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                 "l"(&map), "r"(column), "r"(row), "r"(shared_address(&landed))
                 : "memory");
}

// One read of L2 fills the same place, and counts on the same barrier, in each of the cluster's
// blocks whose rank has a bit in `blocks`.
__device__ inline void load_box_for(uint16_t blocks, void *to, const tensor_map &map, int column,
                                    int row, mbarrier &landed) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
                 "l"(&map), "r"(column), "r"(row), "r"(shared_address(&landed)), "h"(blocks)
                 : "memory");
}

// Each thread that wrote shared memory calls this before the engine may read it.
__device__ inline void publish_to_copy_engine() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// What is stored is the first to leave L2, which keeps the inputs there.
__device__ inline void store_box(const tensor_map &map, int column, int row, const void *from) {
    asm volatile("{\n"
                 ".reg .b64 policy;\n"
                 "createpolicy.fractional.L2::evict_first.b64 policy, 1.0;\n"
                 "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2}], [%3], policy;\n"
                 "}" ::"l"(&map),
                 "r"(column), "r"(row), "r"(shared_address(from))
                 : "memory");
}

// Makes a group of this thread's stores since the last, even if there are none.
__device__ inline void commit_stores() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Returns when at most `pending` of this thread's groups have yet to read their boxes.
template <int pending>
__device__ void wait_for_stores_to_read() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory");
}

} // namespace ptx

// TMA, the Tensor Memory Accelerator (sm_90): asynchronous copies of a box of a matrix to and from
// shared memory. A box is addressed by its first column and row, and its matrix in a batch.
// Out-of-bounds elements are loaded as zeros, and not stored.
#pragma once

#include "mbarrier.cuh"

struct tensor_map;

namespace ptx {

struct box_corner {
    int column, row, matrix;
};

__device__ inline void prefetch_tensor_map(const tensor_map &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// A hint to L2 about what a load brings in. Data marked evict-first does not displace the rest.
// Do not ask for evict_normal in its place: data that many SMs read then arrives far more slowly.
__device__ inline uint64_t cache_policy(bool evict_first) {
    uint64_t first, unchanged;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
    asm("createpolicy.fractional.L2::evict_unchanged.b64 %0;" : "=l"(unchanged));
    return evict_first ? first : unchanged;
}

// The box's bytes count towards the transaction count of `barrier`.
__device__ inline void tma_load(void *to, const tensor_map &map, box_corner at, mbarrier &barrier,
                                uint64_t policy = cache_policy(false)) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(to)),
                 "l"(&map), "r"(at.column), "r"(at.row), "r"(at.matrix),
                 "r"(shared_address(&barrier)), "l"(policy)
                 : "memory");
}

// Multicast: one read of L2 writes the same offset, and signals the same mbarrier, in every block
// of the cluster whose rank has a bit in `multicast_mask`.
__device__ inline void tma_load_multicast(uint16_t multicast_mask, void *to, const tensor_map &map,
                                          box_corner at, mbarrier &barrier, uint64_t policy) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(
                     shared_address(to)),
                 "l"(&map), "r"(at.column), "r"(at.row), "r"(at.matrix),
                 "r"(shared_address(&barrier)), "h"(multicast_mask), "l"(policy)
                 : "memory");
}

// Into L2 only.
__device__ inline void tma_prefetch(const tensor_map &map, box_corner at, uint64_t policy) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global.L2::cache_hint"
                 " [%0, {%1, %2, %3}], %4;" ::"l"(&map),
                 "r"(at.column), "r"(at.row), "r"(at.matrix), "l"(policy));
}

// Makes this thread's shared-memory writes visible to the async proxy, through which TMA reads.
__device__ inline void fence_proxy_async() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// The evict-first policy keeps the output from displacing the inputs in L2.
__device__ inline void tma_store(const tensor_map &map, box_corner at, const void *from) {
    asm volatile("{\n"
                 ".reg .b64 policy;\n"
                 "createpolicy.fractional.L2::evict_first.b64 policy, 1.0;\n"
                 "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2, %3}], [%4], policy;\n"
                 "}" ::"l"(&map),
                 "r"(at.column), "r"(at.row), "r"(at.matrix), "r"(shared_address(from))
                 : "memory");
}

// Commits this thread's TMA stores since the last commit as one group, which may be empty.
__device__ inline void tma_store_commit() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Returns when at most `pending` of this thread's groups have yet to read their boxes.
template <int pending>
__device__ void tma_store_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory");
}

} // namespace ptx

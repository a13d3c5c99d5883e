/* Finding and opening GPUs, and what only a GPU can do. */
#pragma once

#include "device/scope.h"
#include "kernels/matmul/wgmma.h"

/* As CUDA counts them, 13000 for 13.0; the driver's is 0 until gpu_start has found one. */
int gpu_driver_version(void);
int gpu_runtime_version(void);

/* The CUDA error behind this thread's latest failure, or 0. */
int gpu_last_error(void);

/* "cudaErrorNoDevice" for 100. Needs no driver. */
const char *gpu_error_name(int error);

/* The first call into CUDA. It counts the GPUs. */
bool gpu_start(int *count, struct failure *failure);

/* Needs no context on the GPU, so it works on one that is busy. */
bool gpu_describe(int index, struct device_facts *facts, struct failure *failure);

/* Sets a bit for each other GPU, of the first `count`, whose memory this one can access. */
bool gpu_find_peers(int index, int count, uint64_t *peers, struct failure *failure);

/* Creates the context. */
bool gpu_open(const struct device_facts *facts, struct device *device, struct failure *failure);

/* As cudaSetDevice: every thread but the one that opened it must call this first. */
bool gpu_make_current(const struct device *device, struct failure *failure);

/* Device printf drops what overflows its buffer. Call this before the first launch. */
bool gpu_reserve_printf(int64_t bytes, struct failure *failure);

/* How many clusters can be resident at once. A cluster cannot span two GPCs, so that
 * may be fewer than the multiprocessor count suggests. Call device_prepare_launch first. */
bool gpu_resident_clusters(const struct launch *launch, int64_t *clusters, struct failure *failure);

/* A CUDA graph: work captured once, and replayed with no launch gaps. */
struct graph;
typedef bool queue_work(void *context, struct failure *failure);

/* Captures `times` calls of `work`, which queues on `stream`. Nothing runs. */
struct graph *gpu_capture_graph(struct scope *scope, struct stream stream, queue_work *work,
                                void *context, int64_t times, struct failure *failure);
bool gpu_launch_graph(struct stream stream, struct graph *graph, struct failure *failure);

/* A TMA tensor map for elements of 1, 2 or 4 bytes, whose boxes have `box_rows` rows of
 * `box_bytes`. In shared memory each row takes SWIZZLE_BYTES, which is also the most that it can
 * have. */
bool gpu_tensor_map(struct aligned_matrix matrix, int element_bytes, int box_rows, int box_bytes,
                    struct tensor_map *map, struct failure *failure);

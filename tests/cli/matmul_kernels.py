"""Which of matmul's kernels must run on a card, so that a skipped row fails a test."""

import functools
import re

from harness import BINARY, BUILD, MATMUL_TYPES, ONCE, Cudakit, has_hopper_kernels, version_text

SIMPLE = ["naive", "tiled"]
FIRST_WITH_MMA = {"f16": 7.5, "i8": 7.5, "f8": 8.9}


def listed(values):
    return ",".join(map(str, values))


@functools.cache
def first_gpu():
    return Cudakit(BINARY, BUILD).row("info -d 0")


@functools.cache
def offered():
    """The pairs of one of cudakit's own kernels and a type that it takes."""
    line = f"matmul -d cpu -n 1 --kernel all --dtype {listed(MATMUL_TYPES)} {ONCE}"
    rows = Cudakit(BINARY, BUILD).rows(line)
    return {(row["kernel"], row["dtype"]) for row in rows if row["kernel"] != "cublas"}


def has_instructions(capability, kernel, dtype):
    if (kernel, dtype) == ("emulated", "f64"):
        return has_instructions(capability, "mma", "i8")
    if kernel in ["tma", "wgmma", "emulated"]:
        return capability == 9.0 and has_hopper_kernels()
    return kernel != "mma" or capability >= FIRST_WITH_MMA.get(dtype, 8.0)


def capability_of_code():
    """The first real card's, unless the build has only the PTX of an older one."""
    only_ptx = re.search(r" for compute_(\d+)$", version_text())
    card = float(first_gpu()["compute_capability"])
    return min(card, int(only_ptx[1]) / 10) if only_ptx else card


def must_run(capability=None):
    """Those pairs that the card, by default the first real one, has the instructions for."""
    capability = capability or capability_of_code()
    return {pair for pair in offered() if has_instructions(capability, *pair)}


def assert_all_ran(rows, capability=None):
    """Only cuBLAS, which is optional and refuses some shapes, and a kernel without the type or the
    instructions may be skipped."""
    pairs = must_run(capability)
    for row in rows:
        excused = (row["requested"], row["dtype"]) not in pairs and row["requested"] != "best"
        assert row["status"] == "passed" or (excused and row["status"] == "skipped"), row
    assert any(row["status"] == "passed" for row in rows)


def run_own_kernels(cudakit, options, types=MATMUL_TYPES, without=(), capability=None):
    """Every kernel in each of the types that it takes, in one process. cuBLAS is left out: choosing
    among its kernels takes long."""
    kernels = sorted({kernel for kernel, dtype in offered() if dtype in types} - {*without})
    line = f"matmul --kernel {listed(kernels)} --dtype {listed(types)} {options} {ONCE}"
    rows = cudakit.rows(line, None)
    assert_all_ran(rows, capability)
    assert {(row["requested"], row["dtype"]) for row in rows} == {
        (kernel, dtype) for kernel in kernels for dtype in types
    }
    return [row for row in rows if row["status"] == "passed"]

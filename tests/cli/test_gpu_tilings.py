"""Tilings that the cost model would not choose here, but may on another card or shape."""

import subprocess

import pytest
from harness import BUILD, MATMUL_TYPES
from matmul_kernels import must_run

pytestmark = pytest.mark.gpu

# The batch, m, n and k: ragged, with few rows, with few columns, deep, with several waves,
# with rows of C that TMA cannot store, and deep with a last tile that overlaps the one above it.
PRODUCTS = [
    *["3 97 89 83", "1 5 1544 1032", "2 1031 12 520", "1 40 72 9001", "1 2100 2312 264"],
    *["1 1000 1001 520", "1 700 24 3000"],
]
TILINGS = 40  # of each product


@pytest.mark.parametrize("kernel", ["simt", "mma", "wgmma"])
def test_every_tiling_is_exact(kernel):
    lines = [
        f"{kernel} {dtype} {layout} warm {product} {TILINGS}\n"
        for dtype in MATMUL_TYPES
        if (kernel, dtype) in must_run()
        for layout in ["nn", "nt"]
        for product in PRODUCTS
    ]
    if not lines:
        pytest.skip("this GPU lacks the instructions")
    program = BUILD / "tests/bench/time_schedules"
    done = subprocess.run(
        [program], input="".join(lines), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("problem") == len(lines) < done.stdout.count(" us\n") / 4

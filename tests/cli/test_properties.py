"""What must hold for any input, tried on seeded random ones."""

import itertools
import math

import numpy as np
import pytest
from harness import NUMPY_TYPES, ONCE, THOROUGH

SEEDS = range(200 if THOROUGH else 4)


def shape(sides):
    return "x".join(map(str, sides))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_launch_covers_each_element_once(anywhere, seed):
    random = np.random.default_rng(seed)
    size, block = random.integers(1, 20, 3), random.integers(1, 11, 3)
    grid = -(-size // block) + random.integers(0, 2, 3)
    rows = anywhere.rows(f"index -n {shape(size)} --block {shape(block)} --grid {shape(grid)}")
    assert len(rows) == math.prod(grid * block)
    owners = sorted((row["value"], row["coord"][::-1]) for row in rows if row["active"])
    assert owners == list(enumerate(map(list, itertools.product(*map(range, size[::-1])))))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_launch_computes_every_element(anywhere, seed):
    """An element that no thread wrote would still hold the poison, and fail the check."""
    random = np.random.default_rng(seed)

    def some(most):
        return ",".join(map(str, random.choice(most, 3, replace=False) + 1))

    blocks = ",".join(shape(random.integers(1, 33, 2)) for _ in range(3))
    for line in [
        f"vecadd --kernel naive -n {some(5000)} --block {some(1024)}",
        f"vecadd --kernel grid-stride,vector --dtype f16,f64 -n {some(5000)} "
        f"--block {some(1024)} --grid {some(9)}",
        f"matmul --kernel naive -n {shape(random.integers(1, 70, 3))} --block {blocks}",
        f"avg-streams -n {some(5000)} --chunk {some(900)} --streams {some(64)}",
    ]:
        assert {row["wrong"] for row in anywhere.rows(f"{line} {ONCE}")} == {0}


def any_array(random, code):
    """Any bits at all, so NaN, infinity and subnormal numbers too."""
    sides = random.choice([0, 1, 2, 3, 5, 8], random.integers(0, 6), p=[0.05, *[0.19] * 5])
    dtype = np.dtype(code).newbyteorder(random.choice(["<", ">"]))
    bits = random.integers(0, 2 if code == "?" else 256, math.prod(sides) * dtype.itemsize, "u1")
    return bits.view(dtype).reshape(sides, order=random.choice(["C", "F"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_array_comes_back_the_same(cpu, seed):
    random = np.random.default_rng(seed)
    for code in NUMPY_TYPES * 2:
        array = any_array(random, code)
        with open(cpu.folder / "a.npy", "wb") as file:
            np.lib.format.write_array(file, array, (int(random.integers(1, 4)), 0))
        # Adding minus zero changes nothing, not even the sign of a zero.
        np.save(cpu.folder / "zero.npy", np.full(array.shape, -0.0).astype(code))
        cpu("vecadd a.npy zero.npy -o c.npy")
        got, expected = np.load(cpu.folder / "c.npy"), array.astype(code)
        np.testing.assert_array_equal(got, expected, strict=True)
        assert got[got == got].tobytes() == expected[got == got].tobytes()

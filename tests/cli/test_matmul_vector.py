"""Products whose m or n is 1, which simt gives to gemv.cu unless they need split-K."""

import numpy as np
import pytest
from harness import ONCE

# Of the matrix: aligned and ragged both ways, with a k shorter than one load, and with many steps.
SIDES = [(20000, 68), (20001, 67), (40002, 1), (36004, 3), (2404, 1030), (2401, 1028), (1101, 4100)]


def test_the_kernel_follows_from_the_shape(fake):
    def kernels(options):
        log = fake.log(f"matmul {options} {ONCE}")
        return {name for name in ["gemv", "simt", "mma"] for work in log if name in work.what}

    assert kernels("-n 4000x1x64,1x8000x64 --dtype f32,f64 --layout nn,nt") == {"gemv"}
    assert kernels("-n 8x1x9000 --batch 100") == {"gemv"}
    assert kernels("-n 4000x2x64,8x1x9000,1x64x9000,1x4001x2000") == {"simt"}
    assert kernels("-n 8x1x9000 --dtype f64") == {"mma"}
    assert kernels("-n 4000x1x64 --dtype f64 --kernel mma") == {"mma"}


@pytest.mark.gpu
def test_both_sides_in_both_layouts(gpu):
    sizes = ",".join(f"{side}x1x{k},1x{side}x{k}" for side, k in SIDES)
    line = f"matmul --kernel simt --dtype f32,f64 --layout nn,nt {ONCE}"
    rows = gpu.rows(f"{line} -n {sizes}")
    rows += gpu.rows(f"{line} -n 1x1x5,1x6x300,7x1x9001,1x36x72 --batch 700")
    assert [row["status"] for row in rows] == ["passed"] * 4 * (2 * len(SIDES) + 4)


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("shapes", [[(9, 1001, 50), (50, 1)], [(600, 1, 50), (50, 23)]])
def test_a_shared_input_and_an_infinity(gpu, shapes):
    a, b = (np.random.default_rng(5).integers(-9, 9, shape).astype("f4") for shape in shapes)
    a[-1, -1, -1] = np.inf
    np.save(gpu.folder / "a.npy", a)
    np.save(gpu.folder / "b.npy", b)
    gpu("matmul a.npy b.npy -o c.npy")
    np.testing.assert_array_equal(np.load(gpu.folder / "c.npy"), (a[..., None] * b).sum(-2))

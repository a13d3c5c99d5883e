"""Every row of the kernel tables on a real card, and info against nvidia-smi."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import MATMUL_TYPES, ONCE, choices
from matmul_kernels import SIMPLE, assert_all_ran, listed, must_run, run_own_kernels

pytestmark = pytest.mark.gpu

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def around(*edges):
    return [edge + step for edge in edges for step in [-1, 0, 1]]


def test_vecadd(gpu, real):
    sizes = listed([1, 2, 3, 7, 1000003, *around(8, 256, 1024, 2048)])
    types = listed(choices(real, "vecadd", "dtype"))
    rows = gpu.rows(f"vecadd --kernel all --dtype {types} -n {sizes} {ONCE}")
    rows += gpu.rows(f"vecadd --kernel all -n 4099 --block 1,33,1024 --shared 0,48K {ONCE}")
    assert {row["status"] for row in rows} == {"passed"}


SMALL = [
    *["1", "1x1x300", "1x300x1", "300x1x1", "2x3x5", "97x89x83", "16x16x1025"],
    *around(16, 32, 64, 128, 256),
    *[f"{m}x136x72" for m in around(192)],
    *[f"72x{n}x136" for n in [184, 191, 192, 193, 200]],
]
# Between them these get large and small tiles, clusters, split k and several rounds of the card.
LARGE = [
    *["1031x1033x257", "2176x2312x520", "2304x2048x64", "1024", "1536x1536x200", "8x4104x1032"],
    *["4104x8x1032", "136x264x16392", "131x67x9001", "48x20000x200", "3000x3004x68"],
]
BATCHED = ["97x89x83", "264x520x144", "8x1032x520", "520x8x1040", "131x67x9001"]


@pytest.mark.parametrize("layout", ["nn", "nt"])
def test_small_products(gpu, layout):
    rows = run_own_kernels(gpu, f"-n {listed(SMALL)} --layout {layout}")
    assert len(rows) == len(SMALL) * len(must_run())


@pytest.mark.parametrize("dtype", MATMUL_TYPES)
def test_large_products(gpu, dtype):
    rows = run_own_kernels(gpu, f"-n {listed(LARGE)}", [dtype])
    assert all(row["kernel"] == row["requested"] for row in rows)


def test_batches_in_every_tuned_kernel(gpu):
    rows = run_own_kernels(gpu, f"-n {listed(BATCHED)} --layout nn,nt --batch 5", without=SIMPLE)
    assert all(row["kernel"] == row["requested"] for row in rows)


def test_every_matmul_type_is_tested(real):
    assert choices(real, "matmul", "dtype") == MATMUL_TYPES


def test_matmul_blocks_and_tall_grids(gpu):
    rows = gpu.rows(
        f"matmul --kernel naive,tiled --block 1x1,7x3,64x16,2x128 -n 70,70001x3x2 {ONCE}"
    )
    assert [row["status"] for row in rows] == ["passed"] * 16


def test_the_whole_ladder_from_a_graph(gpu, real):
    types = listed(choices(real, "matmul", "dtype"))
    rows = gpu.rows(f"matmul --kernel all --dtype {types} -n 208x304x1040 --repeat 2 --warmup 2")
    assert_all_ran(rows)
    assert all(1e8 < row["clock_hz"] < 4e9 for row in rows if row["status"] == "passed")


def test_results_repeat_bit_for_bit(gpu):
    for name in ["first.npy", "second.npy"]:
        gpu(f"matmul --dtype tf32 -n 136x264x16392 -o {name}")
    assert (gpu.folder / "first.npy").read_bytes() == (gpu.folder / "second.npy").read_bytes()


def test_pipelines(gpu):
    rows = gpu.rows(
        f"avg-streams --pipeline all --memory pinned,pageable -n 1,5,1023,100003 "
        f"--streams 1,3 --chunk 1021,64K {ONCE}"
    )
    rows += gpu.rows(f"avg-streams --pipeline all,best --memory pinned,pageable -n 9000011 {ONCE}")
    assert {row["status"] for row in rows} == {"passed"}


def test_bandwidth(gpu):
    rows = gpu.rows(f"bandwidth -n 1,4099,17000001 {ONCE}")
    assert [row["status"] for row in rows] == ["passed"] * 27


def to_bf16(array):
    fraction, exponent = np.frexp(array)
    return np.ldexp(np.round(fraction * 256) / 256, exponent)


def test_a_large_product_of_files_agrees_with_numpy(gpu):
    random = np.random.default_rng(1)
    a, b = random.standard_normal((5000, 7000)), random.standard_normal((7000, 3000))
    np.save(gpu.folder / "a.npy", a)
    np.save(gpu.folder / "b.npy", b)
    row = gpu.row("matmul a.npy b.npy --dtype bf16 -o c.npy")
    assert ("wgmma", "bf16") not in must_run() or row["kernel"] == "wgmma"
    got, exact = np.load(gpu.folder / "c.npy"), to_bf16(a) @ to_bf16(b)
    np.testing.assert_allclose(got, exact, rtol=2**-8, atol=0.01)
    assert row["rel_error"] == pytest.approx(np.linalg.norm(got - exact) / np.linalg.norm(exact))


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no nvidia-smi")
def test_info_agrees_with_nvidia_smi(real):
    report = real.json("info -d 0")
    (row,) = report["results"]
    ours = {
        "name": row["name"],
        "driver_version": report["software"]["driver"],
        "compute_cap": row["compute_capability"],
        "pci.bus_id": "0000" + row["pci"].upper(),
        "clocks.max.memory": f"{row['memory_clock_hz'] / 1e6:.0f}",
        "pcie.link.gen.max": str(row["pcie_max_generation"]),
        "pcie.link.width.current": str(row["pcie_width"]),
        "enforced.power.limit": f"{row['power_limit_w']:.2f}",
    }
    query = f"--query-gpu={listed(ours)},memory.total,temperature.gpu"
    command = ["nvidia-smi", "-i", row["uuid"], query, "--format=csv,noheader,nounits"]
    *theirs, memory, temperature = subprocess.check_output(command, text=True).strip().split(", ")
    assert theirs == list(ours.values())
    assert row["memory_bytes"] == pytest.approx(int(memory) * 2**20, rel=0.04)
    assert row["temperature_c"] == pytest.approx(int(temperature), abs=15)


@pytest.mark.parametrize("value", ["", "0,0", "77,0"])
def test_hidden_gpus(real, value):
    for command in ["info", "hello"]:
        error = real.error(command, 3, env={"CUDA_VISIBLE_DEVICES": value})
        assert error["cause"] == "hidden-by-environment"


@pytest.mark.skipif(not (TOOLKIT / "lib64/stubs/libcuda.so").exists(), reason="there is no stub")
def test_the_toolkits_stub(real):
    (real.folder / "libcuda.so.1").symlink_to(TOOLKIT / "lib64/stubs/libcuda.so")
    assert (
        real.error("info", 3, env={"LD_LIBRARY_PATH": str(real.folder)})["cause"] == "stub-library"
    )


@pytest.mark.skipif(
    not (TOOLKIT / "compat/libcuda.so.1").exists(), reason="there is no compat library"
)
def test_the_toolkits_compat_library(real):
    report = real.json("info", None, env={"LD_LIBRARY_PATH": str(TOOLKIT / "compat")})
    assert "compat" in report["evidence"]["libcuda"]
    assert report["exit_code"] == 0 or report["error"]["cause"] == "compat-library"

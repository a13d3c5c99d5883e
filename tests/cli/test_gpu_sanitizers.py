"""compute-sanitizer's four tools, over every row of the kernel tables."""

import shutil

import pytest
from harness import BUILD, ONCE, Cudakit, strict_json
from matmul_kernels import listed, must_run, offered

SANITIZER = shutil.which("compute-sanitizer")
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not SANITIZER, reason="there is no compute-sanitizer"),
]

# racecheck follows every access to shared memory, so each kernel gets only the shapes that take it
# down another path: ragged and aligned; the large tile; and k split in both ways.
SHAPES = ["97x89x83", "72x80x48"]
BATCHED_SHAPES = ["33x41x83", "40x48x48"]
WGMMA_SHAPES = ["264x520x136", "72x136x1032", "8x8x8200"]
GEMV_SHAPES = ["37x1x264", "38x1x263", "1x44x67", "1x45x67"]
# Kernels that are run together, the types that they are limited to, and their further shapes.
GROUPS = {
    "simple": (["naive", "tiled"], None, []),
    "simt": (["simt"], None, ["2047x2044x9", *GEMV_SHAPES]),
    "mma": (["mma"], None, ["8x8x4104"]),
    "tma": (["tma"], None, ["136x136x520"]),
    "wgmma": (["wgmma"], None, WGMMA_SHAPES),
    "emulated": (["emulated"], ["f32"], WGMMA_SHAPES),
    "ozaki": (["emulated"], ["f64"], []),
}
LINES = [
    "hello --grid 3 --block 33",
    "index --size 7x3x2",
    f"vecadd --kernel all --dtype i32,i64,f16,bf16,f32,f64 -n 4099 {ONCE}",
    f"avg-streams --memory pinned,pageable -n 1300021 {ONCE}",
    f"bandwidth -n 4099 {ONCE}",
]


@pytest.fixture(params=["memcheck", "racecheck", "initcheck", "synccheck"])
def sanitized(request, tmp_path):
    options = ["--tool", request.param, "--error-exitcode", 9, "--log-file", "/dev/stderr"]
    return Cudakit([SANITIZER, *options, BUILD / "cudakit"], tmp_path)


def assert_clean(done):
    """racecheck's warnings do not set the exit status."""
    assert "SUMMARY: 0 " in done.err, done.err[:4000]


def test_the_simple_kernels(sanitized):
    for line in LINES:
        assert_clean(sanitized(line))


def pairs_of(group, among):
    kernels, types, _ = GROUPS[group]
    return {pair for pair in among if pair[0] in kernels and (not types or pair[1] in types)}


def test_every_matmul_kernel_has_a_group():
    """Without cuBLAS, whose kernels are not ours to mend."""
    assert {pair for group in GROUPS for pair in pairs_of(group, offered())} == offered()


@pytest.mark.parametrize("group", GROUPS)
def test_the_matmul_ladder(sanitized, group):
    kernels, _, further_shapes = GROUPS[group]
    pairs = pairs_of(group, must_run())
    if not pairs:
        pytest.skip("this GPU lacks the instructions")
    types = sorted({dtype for _, dtype in pairs})
    line = f"matmul --kernel {listed(kernels)} --dtype {listed(types)} {ONCE} --json"
    runs = [f"-n {listed(SHAPES + further_shapes)}"]
    if group != "simple":
        runs.append(f"-n {listed(BATCHED_SHAPES)} --layout nt --batch 2")
    for options in runs:
        done = sanitized(f"{line} {options}")
        assert_clean(done)
        rows = strict_json(done.out)["results"]
        assert {(row["kernel"], row["dtype"], row["status"]) for row in rows} == {
            (*pair, "passed") for pair in pairs
        }

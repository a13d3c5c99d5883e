"""Each call into CUDA, cuBLAS and NVML fails in turn.

For CUDA and cuBLAS that is the first call from each stack of callers, and in `check` a sample of
those. With $CUDAKIT_THOROUGH it is all of them; the short jobs then also fail every repeated call,
once by itself and once with all that follow, as after a sticky error.
"""

import itertools
import re

import pytest
from check_harness import by_id, check, node, troubles
from harness import FAKES, HEALTHY, ONCE, SOURCE, THOROUGH, strict_json

FAILED_CALL = -2
PAST_START_UP = 45  # calls that read attributes, alike in every command
HOPPER = {"l2": 2**10}  # which is quick to flush
ADA = HOPPER | {"major": 8, "minor": 9, "shared_optin": 101376}
GRAPH = "StreamBeginCapture StreamEndCapture GraphInstantiate GraphUpload GraphLaunch GraphDestroy"
LT = "cublasLtMatmul"

# Each job, with its cards, and the calls (after "cuda") and kernels that it is here for.
SHORT = {
    "info": ([ADA], "DriverGetVersion GetDeviceCount GetDeviceProperties DeviceGetAttribute"),
    "hello": ([HOPPER], "SetDevice Malloc Free MemsetAsync LaunchKernelExC FuncGetAttributes"),
    "hello --printf": ([HOPPER], "DeviceSetLimit StreamCreateWithFlags StreamDestroy"),
    "index": ([HOPPER], "MemcpyAsync StreamSynchronize OccupancyMaxActiveBlocksPerMultiprocessor"),
    "vecadd -n 100 --repeat 2 --warmup 1": ([HOPPER], f"{GRAPH} GraphExecDestroy"),
    f"vecadd -n 100 --cache cold -o c.npy {ONCE}": ([HOPPER], "MemGetInfo EventElapsedTime"),
    f"matmul -n 9 --dtype f16 {ONCE}": (
        [HOPPER],
        "OccupancyMaxActiveClusters FuncSetAttribute cuTensorMapEncodeTiled GetDriverEntryPoint",
    ),
    f"avg-streams -n 100 --chunk 60 {ONCE}": ([HOPPER], "HostAlloc FreeHost StreamWaitEvent"),
    f"avg-streams -n 100 --pipeline relay --trace t.json {ONCE}": ([HOPPER], "EventRecord"),
    f"avg-streams -n 100 --pipeline staged --memory pageable {ONCE}": ([HOPPER], "SetDevice"),
    f"bandwidth -n 100 --direction both --memory pageable {ONCE}": ([HOPPER], "EventCreate"),
}
LONG = {
    f"vecadd -n 100 --cache rotate {ONCE}": ([HOPPER], f"{GRAPH} EventDestroy"),
    f"matmul -n 9x9x900 --kernel tiled,simt,emulated {ONCE}": ([HOPPER], "matmul_reduce"),
    f"matmul -n 9x1x9 {ONCE}": ([HOPPER], "matmul_gemv"),
    f"matmul -n 3 --dtype f64 --kernel emulated {ONCE}": ([HOPPER], "cuTensorMapEncodeTiled"),
    f"matmul -n 9 --dtype i8 --batch 2 {ONCE}": ([ADA], "count_tensor_cycles matmul_repack"),
    f"matmul -n 9 --dtype f8 --layout nt --batch 2 --cache rotate --kernel cublas {ONCE}": (
        [HOPPER],
        f"{GRAPH} cublasLtCreate {LT} {LT}AlgoGetHeuristic "
        f"{LT}DescCreate {LT}DescSetAttribute {LT}DescDestroy "
        f"{LT}PreferenceCreate {LT}PreferenceSetAttribute {LT}PreferenceDestroy "
        "cublasLtMatrixLayoutCreate cublasLtMatrixLayoutSetAttribute cublasLtMatrixLayoutDestroy",
    ),
    "avg-streams -n 100 --pipeline best --time 1us": ([HOPPER], "HostAlloc"),
    f"bandwidth -n 100 --direction h2d,d2d --memory pinned {ONCE}": ([HOPPER], "HostAlloc"),
}
PEER_CALLS = "DeviceCanAccessPeer DeviceGetP2PAttribute DeviceEnablePeerAccess MemcpyPeerAsync"
PEER_CALLS += " DeviceDisablePeerAccess"


def short_name(call):
    kernel = re.match(r"_Z(\d+)(.*)", call)
    return kernel[2][: int(kernel[1])] if kernel else re.sub("^cuda|_v2$|ByVersion$", "", call)


def fail_in_turn(fake, line, fault, calls):
    """Yields the call that failed in each run, and its report. Then `fake.seen` has their names,
    with those of the kernels."""
    fake.seen = set()
    is_table = "--printf" in line
    for call in calls:
        fake.faults(f"{fault},{call}")
        log = fake.log(line if is_table else f"{line} --json", None)
        fake.seen |= {short_name(work.what) for work in log}
        failed = [work.what for work in log if work.stream == FAILED_CALL]
        if not failed:
            assert fake.done.returncode == 0, fake.done.err
            return
        assert [path.name for path in fake.folder.iterdir()] == ["machine"], (call, failed)
        yield failed[0], None if is_table else strict_json(fake.done.out)


def assert_clean_error(fake, call, report, statuses):
    where = f"{fake.env['FAKE_FAULTS']}, {call}: {fake.done.err}"
    assert fake.done.returncode in statuses, where
    assert re.search(r"cannot \w+ ", " ".join(fake.done.err.split())), where
    if report:
        assert report["exit_code"] == fake.done.returncode, where
        assert "cannot " in report["error"]["message"], where


def timed_rows(report):
    rows = [row for row in report["results"] if row.get("median_s")] if report else []
    assert {row["status"] for row in rows} <= {"passed"}
    return rows


def is_release(call):
    """Only the closing of a checked case can fail beside its figure."""
    return re.search("Free|Destroy|Synchronize", call)


JOBS = [(line, "fail-path") for line in SHORT | LONG]
JOBS += itertools.product(SHORT, ["fail-nth", "fail-from"] if THOROUGH else [])


@pytest.mark.parametrize(("line", "action"), JOBS)
def test_each_call(fake, line, action):
    cards, expected = (SHORT | LONG)[line]
    fake.gpus(*cards)
    fake.env["FAKE_HASTE"] = "1" if line in SHORT else "100"  # which shortens autotuning
    calls = itertools.count(1 if THOROUGH or line in ["info", "hello"] else PAST_START_UP)
    failed = []
    for call, report in fail_in_turn(fake, line, f"{action},*,", calls):
        failed.append(call)
        assert_clean_error(fake, call, report, [3, 4])
        # In a list, the rows before the one that fails have been checked.
        assert not timed_rows(report) or is_release(call) or "," in line, call
    assert failed[0] in ["cudaGetDeviceCount", "cudaDeviceGetAttribute"]
    assert set(expected.split()) <= fake.seen


def test_each_call_of_one_gpu_among_several(fake):
    fake.gpus(HOPPER, HOPPER)
    line, calls = f"vecadd -n 100 -d all {ONCE}", itertools.count(PAST_START_UP)
    for call, report in fail_in_turn(fake, line, "fail-path,1,", calls):
        assert_clean_error(fake, call, report, [1, 4])
        assert len(timed_rows(report)) == 1 or is_release(call), call
        assert report["results"][0]["status"] == "passed", call
    assert {"SetDevice", "LaunchKernelExC", "Free"} <= fake.seen


def test_each_call_of_a_peer_copy(fake):
    fake.gpus(HOPPER, HOPPER)
    line, calls = f"bandwidth -n 100 --direction p2p {ONCE}", itertools.count(PAST_START_UP)
    for call, report in fail_in_turn(fake, line, "fail-path,*,", calls):
        skipped = [row["reason"] for row in report["results"] if row["status"] == "skipped"]
        if skipped:  # as a pair is that cannot be set up
            assert (fake.done.returncode, skipped[0].startswith("cannot ")) == (0, True), call
        else:
            assert_clean_error(fake, call, report, [3, 4])
        assert len(timed_rows(report)) < 4 or is_release(call), call
    assert set(PEER_CALLS.split()) <= fake.seen


def test_the_jobs_name_every_call_in_the_source():
    code = "".join(path.read_text() for path in (SOURCE / "src/device").glob("*.c"))
    called = re.findall(r'\bcuda[A-Z]\w+(?=\()|(?<=")cu(?:blasLt|Tensor)\w+(?=")', code)
    named = PEER_CALLS.split() + [
        name for _, names in (SHORT | LONG).values() for name in names.split()
    ]
    cannot_fail = {"GetLastError", "GetErrorName", "GetErrorString"}
    assert set(map(short_name, called)) - set(named) == cannot_fail


def test_check(fake):
    node(fake, [{}])
    line, calls = "check --timeout 1h --time 0.01", itertools.count(1, 1 if THOROUGH else 41)
    for call, report in fail_in_turn(fake, line, "fail-path,*,", calls):
        assert_clean_error(fake, call, report, [1, 3])
        assert {row["value"] for row in report["results"] if row["status"] == "failed"} <= {None}
    assert "compare_results" in fake.seen  # the soak's kernel


def test_a_peer_copy_that_fails_in_check(fake):
    """test_check_peers.py fails the calls that set a pair up."""
    node(fake, [{"memory": 2**22}] * 2)
    fake.faults("fail,1,cudaMemcpyPeerAsync,999", "fail,0,cudaDeviceDisablePeerAccess,999")
    report = check(fake, status=1)
    assert troubles(report) == {"p2p/1": ("failed", "cuda-error")}
    assert [bool(by_id(report)[f"p2p/{gpu}"]["value"]) for gpu in "01"] == [True, False]


def test_the_first_error_is_the_one_reported(fake):
    fake.faults("fail,*,cudaLaunchKernel,700", "fail,*,Free,700", "fail,*,Destroy,700")
    for line in ["hello", f"vecadd -n 9 {ONCE}"]:
        assert "cannot launch" in fake.error(line, 4)["message"]


def test_peers_that_cannot_be_asked_are_unknown(fake):
    """The other GPU may be at fault, so this one still passes."""
    fake.gpus("h100", "h100")
    fake.faults("fail,1,cudaDeviceCanAccessPeer,999")
    report = fake.json("info")
    assert [row["peers"] for row in report["results"]] == ["1", None]
    assert "cannot query peer access from GPU 1 to GPU 0" in report["warnings"][0]


NVML_FUNCTIONS = re.findall(r"^ +X\((\w+),", (SOURCE / "src/device/nvml_abi.h").read_text(), re.M)
NVML_FUNCTIONS.remove("DeviceGetHandleByIndex_v2")  # the fake calls it too; `lost` fails it
READINGS = HEALTHY | {"milliwatts": 390000, "limit": 400000, "default_limit": 400000}
READINGS |= {"corrected": 2, "mig": 0, "serial": "S1", "vbios": "V1", "part_number": "P1"}
READINGS |= {"device_id": 0x233010DE, "nvlinks": 18, "fabric": 3, "recovery": 0}
READINGS |= {"remapped_rows": 0, "retired_pages": 0, "sram_threshold": 0, "virtualization": 0}


def hide_from_nvml(fake, *functions):
    """cudakit takes a function that the library lacks as it does one that returns an error."""
    library = (FAKES / "libnvml.so").read_bytes()
    for name in functions:
        library = library.replace(f"nvml{name}\0".encode(), f"none{name}\0".encode())
    fake.remove("usr/lib/libnvidia-ml.so.1")
    fake.path("usr/lib/libnvidia-ml.so.1").write_bytes(library)


def lost_values(whole, partial):
    """The keys that have become unknown. Nothing may change in any other way."""
    changed = {key for key in whole if partial[key] != whole[key]}
    assert {key: partial[key] for key in changed} == dict.fromkeys(changed)
    return changed


def test_each_nvml_call_in_info(fake):
    fake.nvml({"id": 0} | READINGS)
    whole, lost = fake.row("info"), {}
    for name in NVML_FUNCTIONS:
        hide_from_nvml(fake, name)
        lost[name] = lost_values(whole, fake.row("info"))
    assert lost["DeviceGetTotalEccErrors"] == {"ecc_corrected", "ecc_uncorrected"}
    assert lost["DeviceGetUUID"] == lost["DeviceGetTemperatureV"] == set()  # there is a fallback
    everything = lost.pop("Init_v2")
    assert everything == lost.pop("DeviceGetCount_v2")
    assert everything == {"temperature_c"}.union(*lost.values())


def test_each_nvml_call_in_check(fake):
    """The cards are too small for the timed tests, which leaves those of NVML's readings."""
    node(fake, [{"memory": 2**18}] * 2, [READINGS] * 2)

    def values():
        report = check(fake)
        assert not troubles(report)
        return {name: row["value"] for name, row in by_id(report).items()}

    whole, lost = values(), {}
    for name in NVML_FUNCTIONS:
        hide_from_nvml(fake, name)
        lost[name] = lost_values(whole, values())
    assert lost["DeviceGetTotalEccErrors"] == {"ecc/0", "ecc/1"}
    assert lost["DeviceGetEnforcedPowerLimit"] == {"power/0", "power/1"}
    assert lost["DeviceGetNvLinkState"] == {"nvlink/0", "nvlink/1"}


def test_the_nvml_calls_that_check_makes_under_load(fake):
    node(fake, [{"memory": 2**22}] * 2, [READINGS] * 2)
    pattern = "PcieLink|Reasons|Temperature|PowerUsage|CommonAncestor"
    hide_from_nvml(fake, *[name for name in NVML_FUNCTIONS if re.search(pattern, name)])
    report = check(fake)
    rows = by_id(report)
    assert not troubles(report)
    assert rows["link/0"]["status"] == rows["throttle/0"]["status"] == "skipped"
    assert (rows["link/0"]["value"], rows["p2p/0"]["status"]) == (None, "passed")

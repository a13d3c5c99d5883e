"""Each cause, from a small described machine; and the real binary against broken libraries."""

import ctypes.util
import subprocess
import time

import pytest
from harness import DRIVER, FAKES, SOURCE

CASES = []


def case(cause, code, *phrases, call="cudaGetDeviceCount"):
    """Registers a change to a healthy machine, on which CUDA then fails with `code`."""

    def register(describe):
        CASES.append(
            pytest.param(describe, cause, f"fail,*,{call},{code}", phrases, id=describe.__name__)
        )
        return describe

    return register


def uninstall(machine):
    machine.remove("usr/lib", "sys/module", "dev/nvidia*")
    machine.pci("0000:10:00.0")
    machine.env["FAKE_DRIVER_API"] = "0"


@case("no-gpu", 35, "no NVIDIA GPU")
def nothing_at_all(machine):
    uninstall(machine)
    machine.pci("0000:10:00.0", kind="0x040300", driver="snd_hda_intel")


@case("no-gpu", 100)
def library_but_no_gpu(machine):
    machine.remove("sys/module", "dev/nvidia*", "sys/bus/pci/devices/0000:10*")


@case("no-driver", 35, "not installed", "0000:10:00.0, held by no driver")
def fresh_install(machine):
    uninstall(machine)


@case("no-driver", 35, "cannot be seen")
def hidden_bus_proves_nothing(machine):
    uninstall(machine)
    machine.remove("sys")


@case("no-driver", 35, "JetPack")
def jetson_without_library(machine):
    nothing_at_all(machine)
    machine.write("etc/nv_tegra_release")


@case("broken-library", 35, "usr/lib/libcuda.so.1", "too short")
def empty_library(machine):
    machine.write("usr/lib/libcuda.so.1")


@case("broken-library", 35, "no CUDA functions")
def library_without_symbols(machine):
    machine.link("usr/lib/libcuda.so.1", FAKES / "libnvml.so")


@case("stub-library", 34, "stubs off LD_LIBRARY_PATH")
def stub(machine):
    machine.libcuda("cuda/stubs", "0")
    machine.library_path("cuda/stubs", "usr/lib")


@case("driver-too-old", 35, "supports CUDA 11.4", "Upgrade")
def old_driver(machine):
    machine.env["FAKE_DRIVER_API"] = "11040"


@case("compat-library", 803, "older", "compat off LD_LIBRARY_PATH", "580.95.05", DRIVER)
def old_compat(machine):
    machine.libcuda("cuda/compat", "580.95.05")
    machine.library_path("cuda/compat", "usr/lib")


@case("compat-library", 804, "newer")
def new_compat(machine):
    machine.libcuda("cuda/compat", "590.44.01")
    machine.library_path("cuda/compat", "usr/lib")


@case("version-mismatch", 803, "580.178.05", "Reboot")
def upgraded_without_reboot(machine):
    machine.libcuda("usr/lib", "580.178.05")


@case("container-without-gpu", 35, "--gpus")
def docker_without_gpus(machine):
    machine.remove("usr/lib", "dev/nvidia*")
    machine.write(".dockerenv")


@case("container-without-gpu", 100)
def pod_with_a_library_of_its_own(machine):
    machine.remove("dev/nvidia*")
    machine.env["KUBERNETES_SERVICE_HOST"] = "set"


@case("container-without-compute", 35, "compute,utility")
def utility_only(machine):
    machine.remove("usr/lib/libcuda*")
    machine.write("run/.containerenv")


@case("other-driver", 35, "Blacklist nouveau")
def nouveau(machine):
    uninstall(machine)
    machine.pci("0000:10:00.0", kind="0x030000", driver="nouveau")


@case("other-driver", 100, "virtual machine")
def vfio(machine):
    machine.pci("0000:10:00.0", driver="vfio-pci")


@case("module-not-loaded", 100, "modprobe", "6.8.0-generic")
def no_module(machine):
    machine.remove("sys/module", "dev/nvidia*")
    machine.pci("0000:10:00.0")


@case("module-not-loaded", 100, "Secure Boot")
def lockdown(machine):
    no_module(machine)
    machine.write("sys/kernel/security/lockdown", "none [integrity] confidentiality")


@case("uvm-missing", 999, "nvidia-modprobe -u")
def no_uvm(machine):
    machine.remove("sys/module/nvidia_uvm", "dev/nvidia-uvm")


@case("permission", 100, "/dev/nvidiactl", "group")
def node_not_for_this_user(machine):
    machine.link("dev/nvidiactl", "EACCES")


@case("permission", 100, "/dev/nvidia0", "Restart the container")
def device_rule_lost(machine):
    machine.write(".dockerenv")
    machine.link("dev/nvidia0", "EPERM")


@case("permission", 999, "/dev/nvmap")
def jetson_user_not_in_video(machine):
    machine.remove("sys/module", "dev/nvidia*")
    machine.write("etc/nv_tegra_release")
    machine.link("dev/nvmap", "EACCES")


@case("hidden-by-environment", 100, "--gpus=1")
def slurm_job_without_gpu(machine):
    machine.env.update(CUDA_VISIBLE_DEVICES="NoDevFiles", SLURM_JOB_ID="12")


@case("fabric-manager", 802, "has NVSwitches", DRIVER)
def nvswitches(machine):
    machine.pci("0000:05:00.0", kind="0x068000")


@case("fabric-manager", 802, "probably")
def guest_that_sees_no_switches(machine):
    machine.write(".dockerenv")


@case("mig-without-instances", 100, "0000:10:00.0")
def mig_without_instances(machine):
    machine.nvml({"id": 0, "mig": 1, "instances": 0})


@case("address-limit", 2, "allows 8 GiB", "ulimit -v unlimited")
def login_node(machine):
    machine.write("proc/self/limits", f"Max address space         {2**33}    unlimited    bytes")


@case("busy", 2, call="cudaSetDevice")
def a_generous_limit_is_not_to_blame(machine):
    machine.nvml({"id": 0, "processes": 0})
    machine.write("proc/self/limits", f"Max address space         {2**40}    unlimited    bytes")


@case("busy", 46, "'exclusive'", call="cudaSetDevice")
def exclusive_process(machine):
    machine.gpus({"compute_mode": 3})


@case("busy", 2, "free memory", call="cudaSetDevice")
def memory_taken(machine):
    login_node(machine)
    machine.nvml({"id": 0, "processes": 1})


@case("no-kernel-image", 209, "sm_52", "-Dgpu_archs=52", call="cudaFuncGetAttributes")
def card_too_old(machine):
    machine.gpus("m40")


@case("no-kernel-image", 222, "PTX", call="cudaFuncGetAttributes")
def ptx_too_new(machine):
    machine.gpus({"major": 14})


@case("wsl-library", 100, "Windows only")
def linux_driver_under_wsl(machine):
    machine.remove("sys/module", "dev/nvidia*")
    machine.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")


@case("unknown", 999, "suspend")
def after_a_suspend(machine):
    machine.env["CUDA_VISIBLE_DEVICES"] = "0"


@case("unknown", 3, "uvm_disable_hmm=1")
def mig_with_instances_is_not_to_blame(machine):
    machine.nvml({"id": 0, "mig": 1, "instances": 2})


@pytest.mark.parametrize(("describe", "cause", "fault", "phrases"), CASES)
def test_cause(fake, describe, cause, fault, phrases):
    describe(fake)
    fake.faults(fault)
    error = fake.error("info", 3)
    assert error["cause"] == cause

    out = fake("info", 3).out
    text = " ".join(out.split())
    assert text.startswith("CUDA does not work here: ")
    for phrase in [*phrases, f"CUDA said {fault.split(',')[-1]}", f"Fix: {error['fix']}"]:
        assert phrase in text

    short = fake.error("vecadd", 3)
    assert short["cause"] == cause
    assert short["fix"].startswith(error["fix"].split(" To learn")[0])
    assert "--device cpu" in short["fix"]


def test_every_rule_has_a_case_and_is_in_the_manual():
    rules = (SOURCE / "src/diagnose/rules.c").read_text().split('{CAUSE("')[1:]
    causes = {rule.split('"')[0] for rule in rules}
    assert causes == {param.values[1] for param in CASES} | {"driver-hang"}
    manual = (SOURCE / "man/cudakit-troubleshooting.7.in").read_text()
    assert [cause for cause in causes if f".It Cm {cause}" not in manual] == []


@pytest.mark.parametrize(
    ("value", "code", "reason"),
    [
        ("", 100, "empty"),
        ("-1", 100, "negative"),
        ("1", 100, "no GPU 1"),
        ("abc", 100, "neither"),
        ("7,0", 100, "no GPU 7"),
        ('"0"', 100, "quotes"),
        ("GPU-ffff", 100, "UUID"),
        ("0,0", 101, "0 twice"),
        ("0,7", 100, None),
        ("0-2", 100, None),
        ("GPU-a0a0", 100, None),
    ],
)
def test_visible_devices(fake, value, code, reason):
    fake.faults(f"fail,*,cudaGetDeviceCount,{code}")
    error = fake.error("info", 3, env={"CUDA_VISIBLE_DEVICES": value})
    assert error["cause"] == ("hidden-by-environment" if reason else "unknown")
    assert not reason or (f"='{value}'" in error["message"] and reason in error["message"])


def with_libcuda(real, target):
    (real.folder / "libcuda.so.1").symlink_to(target)
    real.env["LD_LIBRARY_PATH"] = str(real.folder)


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has a libcuda")
def test_real_binary_without_a_library(real):
    report = real.json("info", 3)
    assert report["evidence"]["libcuda"] == "not found"
    assert report["error"]["cause"] in [
        "no-gpu",
        "no-driver",
        "other-driver",
        "container-without-gpu",
    ]
    assert "--device cpu" in real("matmul", 3).err


def test_real_binary_with_an_empty_library(real):
    (real.folder / "empty").touch()
    with_libcuda(real, "empty")
    error = real.error("info", 3)
    assert error["cause"] == "broken-library"
    assert f"{real.folder}/libcuda.so.1" in error["message"]


def test_real_binary_with_a_stub(real):
    with_libcuda(real, FAKES / "libstub.so")
    error = real.error("info", 3)
    assert (error["cause"], error["fix"]) == (
        "stub-library",
        f"Take {real.folder} off LD_LIBRARY_PATH.",
    )


def test_real_binary_with_a_hanging_library_through_a_pipe(real):
    with_libcuda(real, FAKES / "libhang.so")
    started = time.monotonic()
    text = real("info --timeout 0.5", 3, stderr=subprocess.STDOUT).out
    assert time.monotonic() - started < 2.5
    assert text.count("did not answer within 0.5 s") == 1
    assert "libcuda.so.1" in text
    assert real.error("info --timeout 0.2", 3)["cause"] == "driver-hang"

#!/usr/bin/env bash
# Tries the recipes of cudakit-fleet(7) on a real Slurm: three nodes on loopback, each with eight fake
# GPUs. It starts and stops its own daemons. It needs root, Debian's slurm-wlm and munge, jq, and a
# build whose tests have been run. Usage: tests/slurm.sh [BUILD_FOLDER]
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
PATH=$source/.tools/bin:$PATH
export CUDAKIT_BUILD
CUDAKIT_BUILD=$(realpath "${1:-$source/build}")
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"

stop() {
    jobs -p | xargs -r kill || true
    wait
    rm -rf "$work"
}
trap stop EXIT

# Each node gets a described machine: a is healthy, b has a faulty GPU, and c's process is killed.
PYTHONPATH=$source/tests/cli python3 - <<'PYTHON'
import shlex
from pathlib import Path

from harness import Machine, manual_blocks

machine = Machine(Path.cwd())
machine.small_gpus(8)
names = ["FAKE_ROOT", "FAKE_GPUS", "FAKE_NVML", "LD_LIBRARY_PATH"]
Path("cudakit").write_text(f"""#!/bin/sh
export {" ".join(f"{name}={shlex.quote(machine.env[name])}" for name in names)}
[ "$SLURMD_NODENAME" = b ] && export FAKE_FAULTS=corrupt,5,vecadd,1
[ "$SLURMD_NODENAME" = c ] && kill -9 $$
exec {machine.command[0]} "$@"
""")
Path("cudakit").chmod(0o755)
for name, text in manual_blocks("cudakit-fleet.7"):
    if name:
        Path(f"{name}.sh").write_text(text)
PYTHON

mkdir state spool
echo "127.0.0.1 localhost a b c $(hostname -s)" >hosts
touch gpu{0..7}
echo "Name=gpu File=$work/gpu[0-7]" >gres.conf
cat >slurm.conf <<CONF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=26817
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool/%n
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
GresTypes=gpu
NodeName=a NodeHostname=localhost NodeAddr=127.0.0.1 Port=26821 Gres=gpu:8
NodeName=b NodeHostname=localhost NodeAddr=127.0.0.1 Port=26822 Gres=gpu:8
NodeName=c NodeHostname=localhost NodeAddr=127.0.0.1 Port=26823 Gres=gpu:8
PartitionName=all Nodes=a,b,c Default=YES
CONF
export SLURM_CONF=$work/slurm.conf PATH=$work:$PATH

mungekey --create --keyfile=munge.key
munged --foreground --force --socket=munge.socket --key-file=munge.key --pid-file=munge.pid \
    --seed-file=munge.seed 2>munge.log &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D 2>controller.log &
for node in a b c; do
    # srun names a node's file after its host name, so each gets one of its own.
    unshare --uts --mount sh -c \
        "hostname $node && mount --bind hosts /etc/hosts && exec slurmd -D -N $node" 2>"$node.log" &
done

salloc --immediate=20 --nodes=3 --gres=gpu:8 sh run.sh || true
found=$(sh nodes.sh || true)
echo "$found"
sh reasons.sh || true
if [ "$found" != $'b failed\nc silent' ]; then
    tail ./*.log fleet/*.log
    exit 1
fi
echo "slurm: the recipes work"

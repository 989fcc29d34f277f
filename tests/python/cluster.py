"""A real Slurm of two nodes on this machine, in namespaces that end with the test."""

import ctypes
import os
import shutil
import subprocess
import unittest

from lab import Folder

NODES = ["node1", "node2"]
CONFIG = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
TaskProlog={home}/prolog
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=1
GresTypes=gpu
NodeName=node1 NodeHostname=localhost Port=7001 CPUs=16 Features=old {resources}
NodeName=node2 NodeHostname=localhost Port=7002 CPUs=16 Features=new {resources}
PartitionName=gpu Nodes=node[1-2] Default=YES PriorityTier=1
PartitionName=urgent Nodes=node[1-2] PriorityTier=2 PreemptMode=OFF
"""
# The fake driver's cards get UUIDs of their node's own. A site's prolog may print, too.
PROLOG = """#!/bin/sh
echo "export FAKE_CUDA_SERIAL=${SLURMD_NODENAME#node}"
echo "export FAKE_CUDA_STATE=$STATE_ROOT/$SLURMD_NODENAME"
echo "print Welcome to the cluster"
"""
CLONE_NEWNET, CLONE_NEWUTS = 0x40000000, 0x04000000


def leave_the_network():
    """Slurm's daemons bind every address, so this process gets a network of nothing but `lo`."""
    for program in ["slurmctld", "slurmd", "srun", "munged", "ip"]:
        if not shutil.which(program):
            raise unittest.SkipTest(f"Slurm cannot start: there is no {program}.")
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0:
        cause = os.strerror(ctypes.get_errno())
        raise unittest.SkipTest(f"Slurm cannot start: it needs root, and namespaces. {cause}.")
    probe = ["unshare", "--pid", "--fork", "--mount-proc", "mount", "-t", "tmpfs", "none", "/mnt"]
    if cause := subprocess.run(probe, capture_output=True, text=True).stderr:
        raise unittest.SkipTest(f"Slurm cannot start: {cause}")
    subprocess.run(["hostname", "localhost"], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)


class Cluster(Folder):
    """The nodes see neither `self.data` nor `self.work`."""

    resources = "RealMemory=64000 Gres=gpu:h100:1,gpu:plain:1"
    gres = "Name=gpu Type=h100 File=/dev/null\nName=gpu Type=plain File=/dev/zero\n"

    @classmethod
    def setUpClass(cls):
        leave_the_network()

    def setUp(self):
        super().setUp()
        self.home = self.folder / "slurm"
        self.data = self.folder / "data"
        for folder in [self.home, self.data]:
            folder.mkdir()
        (self.home / "slurm.conf").write_text(
            CONFIG.format(home=self.home, resources=self.resources)
        )
        (self.home / "gres.conf").write_text(self.gres)
        (self.home / "prolog").write_text(PROLOG)
        (self.home / "prolog").chmod(0o755)
        self.environment |= {
            "SLURM_CONF": str(self.home / "slurm.conf"),
            "STATE_ROOT": str(self.folder),
        }
        (self.home / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={self.home}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        self.host("munge", f"munged -Ff --socket={self.home}/munge.socket {' '.join(files)}")
        self.until((self.home / "munge.socket").exists)
        self.host("controller", "slurmctld -D")
        self.until(lambda: self.call(["scontrol", "ping"]).returncode == 0)
        hide = f"mount -t tmpfs none {self.data} && mount -t tmpfs none {self.work}"
        self.nodes = {name: self.host(name, f"{hide} && slurmd -D -N {name}") for name in NODES}
        self.until(lambda: self.do(["sinfo", "-hN", "-p", "gpu", "-o", "%t"]) == "idle\nidle\n")

    def host(self, name, script):
        """Killing what this returns ends all of its processes at once, as a power cut would."""
        log = self.enterContext((self.home / f"{name}.log").open("w"))
        alone = ["unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script + "; exit"]
        host = subprocess.Popen(
            alone, cwd="/", env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        self.addCleanup(host.wait)
        self.addCleanup(host.kill)
        return host

    def jobs(self, columns="%T"):
        """Of the daemon."""
        lines = self.do(["squeue", "--noheader", f"--format=%j {columns}"]).splitlines()
        return [line.split(" ", 1)[1] for line in lines if line.startswith("gpubench-")]

    def occupy(self, gpu, *options):
        """Has someone else's job take that type of GPU on both nodes. Returns its id."""
        self.do(["salloc", "--no-shell", "-J", "other", "-N2", f"--gres=gpu:{gpu}:1", *options])
        return self.do(["squeue", "--noheader", "--name=other", "--format=%i"]).strip()

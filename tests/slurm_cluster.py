"""A real one-node SLURM, in a network namespace that has nothing but loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import WITH_TESTS, wait_until

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "ip", "unshare", "nsenter")
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge,cred_expire=10
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=3
ReturnToService=2
KillWait=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=12 RealMemory=64000
PartitionName=debug Nodes=ALL Default=YES State=UP
"""


def is_available():
    return (
        os.name == "posix"
        and os.geteuid() == 0
        and all(shutil.which(p, path=PATH) for p in PROGRAMS)
    )


class Cluster:
    def __init__(self, folder, holder):
        self.prefix = ["nsenter", f"--target={holder}", "--net"]
        self.env = WITH_TESTS | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": PATH}

    def call(self, *command, check=True):
        options = {"env": self.env, "capture_output": True, "text": True, "timeout": 60}
        return subprocess.run([*self.prefix, *command], check=check, **options).stdout


@contextmanager
def started():
    # Not pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(64))
        holder = start("unshare", "--net", "sh", "-c", "echo; exec cat", stdin=-1, stdout=-1)
        assert holder.stdout.readline(), "no network namespace could be made"
        cluster = Cluster(folder, holder.pid)
        cluster.call("ip", "link", "set", "lo", "up")
        cluster.call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # Or names do not resolve.
        files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        paths = (f"--{option}={folder / file}" for option, file in files.items())
        start(*cluster.prefix, "munged", "--foreground", "--force", *paths, env=cluster.env)
        wait_until((folder / "munge").exists, 30)
        start(*cluster.prefix, "slurmctld", "-D", env=cluster.env)
        start(*cluster.prefix, "slurmd", "-D", "-N", "localhost", env=cluster.env)
        wait_until(lambda: "idle" in cluster.call("sinfo", "--format=%t", check=False), 60)
        stack.callback(
            cluster.call, "scancel", "--signal=KILL", "--full", "--user=root", check=False
        )
        yield cluster

"""Starts pinned servers, stops them, and reads what they cost."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from . import BenchError

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
START_SECONDS = 30
STOP_SECONDS = 5


def find_program(name: str) -> str:
    search_path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    found = shutil.which(name, path=search_path)
    if not found:
        raise BenchError(f"{name} not found")
    return os.path.abspath(found)


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise BenchError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout + done.stderr


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat after the command name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


@dataclass(frozen=True)
class ProcessTree:
    root: int

    def pids(self) -> list[int]:
        children: dict[int, list[int]] = {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError):
                children.setdefault(int(_stat(pid)[1]), []).append(pid)
        tree = [self.root]
        for pid in tree:
            tree.extend(children.pop(pid, []))
        return tree

    def cpu_seconds(self) -> float:
        """User plus system time, including threads and children that have already ended."""
        total = 0.0
        for pid in self.pids():
            with suppress(OSError):
                total += time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(pid) on Linux
                total += sum(map(int, _stat(pid)[13:15])) / TICKS_PER_SECOND  # cutime, cstime
        return total

    def pss_kib(self) -> int:
        rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.pids())
        lines = (line for rollup in rollups for line in rollup.splitlines())
        return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def idle_seconds(core: int) -> float:
    """How long a core has had nothing to run, from anyone."""
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    row = next(row for row in rows if row[0] == f"cpu{core}")
    return (int(row[4]) + int(row[5])) / TICKS_PER_SECOND  # idle, iowait


@contextmanager
def serve(
    command: Sequence[object],
    *,
    port: int,
    core: int,
    directory: Path,
    env: Mapping[str, str] | None = None,
    stdout: Path | None = None,
) -> Iterator[ProcessTree]:
    """Runs a server on one core, with a bare environment, from when it listens until the block ends."""
    log = directory / "output.log"
    with log.open("ab") as errors, (stdout or log).open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=directory,
            env={"PATH": os.pathsep.join(os.get_exec_path()), "HOME": str(directory), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        )
    try:
        if not _comes_up(process, port):
            raise BenchError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
        yield ProcessTree(process.pid)
    finally:
        _stop(process)


def _comes_up(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return True
        time.sleep(0.05)
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        for pid in ProcessTree(process.pid).pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait(STOP_SECONDS)

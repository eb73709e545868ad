"""Builds and drives loadgen.cpp."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import BenchError
from .client import Route
from .processes import ProcessTree, find_program, output_of
from .workloads import Workload

SOURCE = Path(__file__).resolve().parent.parent / "loadgen.cpp"


@dataclass(frozen=True)
class Report:
    requests: int
    errors: int
    first_error: str
    seconds: float
    p50_us: float
    p99_us: float


class WarmLoad:
    """A generator that has warmed up and holds its connections open. It bounds its own running time."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        self.processes = ProcessTree(process.pid)
        self._read_line()

    def run(self) -> Report:
        print("go", file=self._process.stdin, flush=True)
        return Report(**json.loads(self._read_line()))

    def _read_line(self) -> str:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise BenchError("the load generator ended early")
        return line


def build() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "postern-bench"
    program = cache / f"loadgen-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:16]}"
    if not program.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(f".{os.getpid()}")
        compiler = find_program(os.environ.get("CXX", "c++"))
        output_of(compiler, "-std=c++23", "-O2", SOURCE, "-o", partial, "-lssl", "-lcrypto")
        partial.rename(program)
    return program


@contextmanager
def warm_up(route: Route, workload: Workload, warmup: float, seconds: float) -> Iterator[WarmLoad]:
    with tempfile.NamedTemporaryFile(prefix="postern-bench-") as request:
        request.write(route.request(workload.path, workload.body))
        request.flush()
        options = {
            "--port": route.port,
            "--tunnel": route.authority if route.tunnel else "",
            "--ca": route.ca,
            "--request": request.name,
            "--expect-length": workload.response_bytes,
            "--chunked": int(workload.chunked),
            "--connections": workload.connections,
            "--keep-alive": int(workload.keep_alive),
            "--warmup": warmup,
            "--seconds": seconds,
        }
        command = [str(build()), *(str(word) for pair in options.items() for word in pair)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield WarmLoad(process)
            finally:
                process.kill()

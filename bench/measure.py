"""Runs a command, and measures its time and memory."""

import json
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

Command = Sequence[object]

# Nothing else is inherited, so that no real key, URL or proxy reaches a tool.
ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
ENVIRONMENT["OPENAI_API_KEY"] = "simulated"


class Failed(Exception):
    """A command whose figures would mislead."""


@dataclass(frozen=True)
class Usage:
    command: list[str]
    wall: float
    cpu: float
    mib: float
    status: int
    timed_out: bool
    stdout: str
    stderr: str

    def checked(self) -> "Usage":
        if self.status:
            raise Failed(f"{' '.join(self.command)}: {self.ending()}\n{self.stderr[-2000:]}")
        return self

    def ending(self) -> str:
        return f"stopped after {self.wall:.0f} s" if self.timed_out else f"exit {self.status}"

    def summary(self) -> Any:
        return json.loads(self.stdout)


@dataclass
class Tree:
    """rusage gives only the largest process's memory, and no CPU time for children that nobody waited for."""

    root: int
    mib: float = 0
    cpu: dict[int, float] = field(default_factory=dict)

    def sample(self) -> None:
        rss = 0
        with suppress(psutil.Error):
            for process in psutil.Process(self.root).children(recursive=True):
                with suppress(psutil.Error):
                    rss += process.memory_info().rss
                    self.cpu[process.pid] = sum(process.cpu_times()[:2])
        self.mib = max(self.mib, rss / 2**20)


def measure(
    command: Command,
    folder: Path,
    limit: float = 1800,
    sample_tree: bool = False,
    kill_when: Callable[[], bool] = lambda: False,
) -> Usage:
    """Runs in `folder`. The whole process group gets SIGKILL after `limit` seconds, or once `kill_when` holds."""
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
        tempfile.NamedTemporaryFile("w+") as peak,
    ):
        started = time.perf_counter()
        # A child's peak RSS starts at its parent's, so the parent must be small: GNU time, not this process.
        process = subprocess.Popen(
            ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *words],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        tree, ended = Tree(process.pid), threading.Event()

        def watch() -> None:
            while not ended.wait(0.1):
                if sample_tree:
                    tree.sample()
                if time.perf_counter() - started > limit or kill_when():
                    os.killpg(process.pid, signal.SIGKILL)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            # Not reaped yet, so the group's id cannot pass to a stranger before the kill below.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            wall = time.perf_counter() - started
        finally:
            ended.set()
            watcher.join()
            os.killpg(process.pid, signal.SIGKILL)
            # GNU time rounds CPU time to 10 ms; wait4 does not.
            _, status, rusage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        return Usage(
            command=words,
            wall=wall,
            cpu=max(rusage.ru_utime + rusage.ru_stime, sum(tree.cpu.values())),
            mib=max(int(peak.read() or 0) / 1024, tree.mib),
            status=process.returncode,
            timed_out=wall > limit and process.returncode != 0,
            stdout=stdout.read(),
            stderr=stderr.read(),
        )


def median(usages: Sequence[Usage]) -> Usage:
    """Of each figure apart. The rest is a failed run's, if there was one."""
    return replace(
        max(usages, key=lambda usage: usage.status != 0),
        wall=statistics.median(usage.wall for usage in usages),
        cpu=statistics.median(usage.cpu for usage in usages),
        mib=statistics.median(usage.mib for usage in usages),
    )

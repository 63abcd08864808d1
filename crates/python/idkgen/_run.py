"""Runs the command in a process of its own, which has its own signals and gives all its memory back."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

Path = str | os.PathLike[str]
WRONG_USAGE = 2
INTERRUPTED = 130


class Error(Exception):
    """A run could not work, or stopped early. All that was paid for is in the cache."""

    def __init__(self, message: str, status: int = 1, summary: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.summary = summary or {}


def run(inputs: Path | Iterable[Path], output: Path, **flags: object) -> dict[str, Any]:
    """Does what `idkgen run` does, and returns its summary.

    `max_cost=5` is `--max-cost 5`, `dry_run=True` is `--dry-run`, a list repeats its flag, and None or False leaves
    it out. Questions that failed are counted under "failed", and raise no error.
    """
    # The command imports this package too, and these would double the time that it takes to start.
    import json
    import subprocess
    import tempfile

    if "help" in flags:
        raise Error("for the flags, run `idkgen run --help`", WRONG_USAGE)
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    arguments = ["run", "--json", *_options({"output": output, **flags}), "--", *(os.fspath(path) for path in paths)]
    # With -c or -m alone, a folder called idkgen beside the notebook would hide the package.
    home = os.path.dirname(os.path.dirname(__file__))
    start = f"import sys; sys.path[0] = {home!r}; from idkgen.__main__ import main; main()"
    with (
        tempfile.TemporaryFile() as printed,
        subprocess.Popen(
            [sys.executable, "-c", start, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        _relay(process)
        status = process.wait()
        printed.seek(0)
        summary: dict[str, Any] = json.loads(printed.read() or "{}")
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    if "error" in summary or not summary:
        raise Error(summary.get("error", f"idkgen ended with status {status}"), status, summary)
    return summary


def _options(flags: dict[str, object]) -> Iterator[str]:
    for name, given in flags.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}"


def _relay(process: Popen[str]) -> None:
    """Passes its messages to `sys.stderr`, where a notebook shows them, and each Ctrl-C to it."""
    import signal

    interruption = None
    while True:
        try:
            for line in process.stderr or ():
                print(line, end="", file=sys.stderr, flush=True)
            break
        except KeyboardInterrupt as caught:
            interruption = caught
            process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
    if interruption:
        process.wait()
        raise interruption

"""Starts the loopback provider, and reads its log."""

import json
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODEL = "sim-small"
LATENCY = {"latency": 0.5, "sigma": 0.5}
WARM_UP = 5


@dataclass(frozen=True)
class Request:
    at: float
    refused: bool
    paid: bool
    tokens: int
    key: int
    usd: float


@dataclass(frozen=True)
class Simulator:
    url: str

    def flags(self) -> list[str]:
        return ["--base-url", self.url, "--model", MODEL]

    def count(self) -> int:
        return int(self._get("count"))

    def log(self) -> list[Request]:
        return [
            Request(r["at"], r["status"] == 429, r["paid"], r["tokens"], r["key"], r["usd"]) for r in self._get("log")
        ]

    def _get(self, path: str) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url.removesuffix("v1") + path, timeout=60) as response:
            return json.load(response)


@contextmanager
def simulate(binary: Path, **settings: float) -> Iterator[Simulator]:
    # Leaving the block closes its standard input, which stops it.
    with subprocess.Popen([binary, json.dumps(settings)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield Simulator(process.stdout.readline().decode().strip())


def shares(log: list[Request], unit: str, per_minute: float) -> tuple[str, str]:
    """The quota used and the requests refused, from WARM_UP seconds after the first request to the last one."""
    window = [request for request in log if request.at > log[0].at + WARM_UP]
    if len(window) < 2:
        return "too short", "too short"
    used = sum(request.tokens if unit == "tpm" else 1 for request in window if not request.refused)
    allowed = (window[-1].at - log[0].at - WARM_UP) * per_minute / 60
    return f"{used / allowed:.1%}", f"{sum(request.refused for request in window) / len(window):.1%}"

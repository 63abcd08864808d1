"""What every section is given."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from inputs import Inputs
from measure import Command, Usage, measure, median

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Bench:
    binary: Path
    simulator: Path
    peers: Path
    inputs: Inputs
    scratch: Path
    quick: bool
    only: list[str]

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def wanted(self, parts: Iterable[str]) -> list[str]:
        return [part for part in parts if not self.only or part in self.only]

    def idkgen(self, *args: object) -> Command:
        return [self.binary, "--json", *args]

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    def cold(self, command: Command, runs: int = 1) -> Usage:
        """The median of runs that each start in an empty folder, and so with no cache."""
        usages = []
        for _ in range(runs):
            with self.folder() as folder:
                usages.append(measure(command, folder).checked())
        return median(usages)

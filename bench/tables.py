"""Tables go to standard output, progress to standard error."""

import sys
from collections.abc import Iterable, Sequence


def table(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
    print(f"### {title}\n\n{note}\n", *lines, "", sep="\n", flush=True)


def progress(text: str) -> None:
    print(f"[bench] {text}", file=sys.stderr, flush=True)


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 1 else 2 if value < 10 else 1}f}"

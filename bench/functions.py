"""Times the Python functions. Run it with a Python that has the wheel: functions.py VQAv2-IDK-val.json"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import idkgen
from tables import table

RUNS = 5


def fastest(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(RUNS))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = fastest(lambda: idkgen.run(sys.argv[1], folder, config="offline", select="paper"))
        rows = [json.loads(line) for line in Path(folder, "answers.jsonl").read_text(encoding="utf-8").splitlines()]
    questions, stances, answers = ([row[key] for row in rows] for key in ("question", "stance", "answers"))
    sentences, bare = [row["responses"][0] for row in rows], [row["answers"][0] for row in rows]
    seconds = {
        "`run`, offline": run,
        "`verdict`, people's answers": fastest(lambda: list(map(idkgen.verdict, bare, questions))),
        "`verdict`, the run's replies": fastest(lambda: list(map(idkgen.verdict, sentences, questions))),
        "`reward`, the run's replies": fastest(lambda: idkgen.reward(sentences, questions, stances, answers)),
    }
    lines = [[name, f"{len(rows) / taken:,.0f}"] for name, taken in seconds.items()]
    table(
        "The Python functions", f"{len(rows):,} rows, and the fastest of {RUNS} runs.", ["work", "rows a second"], lines
    )


if __name__ == "__main__":
    main()

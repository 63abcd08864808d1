"""select, eval and mix at full size, against plain Python."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import grid
from context import HERE, Bench
from inputs import EVERY_ROW, REAL
from measure import Failed, Usage, measure
from tables import progress, seconds, table


@dataclass(frozen=True)
class Race:
    work: str
    ours: Usage
    python: Usage | None

    def row(self) -> list[str]:
        if self.python is None:
            return [self.work, grid.cell(self.ours), "not run: set VQA_EVALUATOR", "", ""]
        ratios = [f"{self.python.wall / self.ours.wall:.1f}x", f"{self.ours.mib / self.python.mib:.1%}"]
        return [self.work, grid.cell(self.ours), grid.cell(self.python), *ratios]


def baseline(bench: Bench, name: str, *args: object) -> Usage:
    usage = bench.cold([sys.executable, HERE / "baselines" / f"{name}.py", *args])
    progress(f"{name}: {seconds(usage.wall)} s")
    return usage


def agree(what: str, ours: float, python: Usage) -> None:
    """A ratio means nothing unless both did the same work. The official evaluator rounds to two places."""
    if abs(ours - float(python.stdout)) > 0.006:
        raise Failed(f"{what}: idkgen has {ours}, but Python has {python.stdout}")


def megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def select(bench: Bench) -> list[Race]:
    count = bench.size(443_757, 5_000)
    pair = bench.inputs.vqa_pair(count)
    ours = bench.cold(bench.idkgen("select", *pair, "--select", "paper", "-o", "out.jsonl"), runs=3)
    balanced = bench.cold(bench.idkgen("select", *pair, "-o", "out.jsonl"), runs=3)
    python = baseline(bench, "plain_select", *pair, "out.jsonl")
    agree("questions selected", ours.summary()["questions"], python)
    return [
        Race(f"`select --select paper`, {count:,} questions, {megabytes(*pair)}", ours, python),
        Race("the default `select`, against the same script", balanced, python),
    ]


def additions(bench: Bench) -> None:
    count = bench.size(443_757, 5_000)
    pair, predictions = bench.inputs.vqa_pair(count), bench.inputs.predictions(count)
    rows, plain = [], None
    for flags in ([], ["--twins", 20_000], ["--twins", 1_000_000], ["--predictions", predictions]):
        usage = bench.cold(bench.idkgen("select", *pair, *flags, "-o", "out.jsonl"), runs=3)
        plain = plain or usage
        shown = " ".join(["select", *("FILE" if flag == predictions else str(flag) for flag in flags)])
        rows.append(
            [f"`{shown}`", f"{usage.summary()['questions']:,}", grid.cell(usage), f"{usage.wall / plain.wall:.2f}x"]
        )
    table(f"Twins and predictions, on {count:,} questions", grid.LEGEND, ["work", "rows", "idkgen", "time"], rows)


def evaluate(bench: Bench) -> list[Race]:
    count = bench.size(214_354, 2_000)
    pair, predictions = bench.inputs.vqa_pair(count), bench.inputs.predictions(count)
    ours, python = bench.cold(bench.idkgen("eval", predictions, "--gold", *pair), runs=3), None
    if checkout := os.environ.get("VQA_EVALUATOR"):
        python = baseline(bench, "official_eval", Path(checkout).resolve(), *pair, predictions)
        agree("VQA accuracy", ours.summary()["vqa"]["accuracy_official"], python)
    return [Race(f"`eval`, {count:,} questions, {megabytes(*pair)}", ours, python)]


def mix(bench: Bench) -> list[Race]:
    count = bench.size(665_298, 5_000)
    base = bench.inputs.mixture(count)
    with bench.folder() as folder:
        questions = bench.inputs.questions(bench.size(REAL, 200))
        measure(bench.idkgen("run", questions, *EVERY_ROW, "-o", "out", "--config", "offline"), folder).checked()
        files = [base, folder / "out/dialogues.json"]
        ours = bench.cold(bench.idkgen("mix", *files, "--repeat", "1,10", "-o", "mixed.json"), runs=3)
        python = baseline(bench, "plain_mix", *files, "mixed.json")
    return [Race(f"`mix`, {count:,} rows, {megabytes(base)}", ours, python)]


RACES = {"select": select, "eval": evaluate, "mix": mix}
PARTS = [*RACES, "additions", "grid"]


def run(bench: Bench) -> None:
    if names := bench.wanted(RACES):
        table(
            "Against plain Python",
            f"{grid.LEGEND} idkgen's figures are medians of 3 runs. For `eval`, Python is the official evaluator.",
            ["work", "idkgen", "Python", "speed", "share of Python's memory"],
            [race.row() for name in names for race in RACES[name](bench)],
        )
    if bench.wanted(["additions"]):
        additions(bench)
    if bench.wanted(["grid"]):
        grid.run(bench)

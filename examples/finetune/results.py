"""Lays out what `idkgen eval --json` gave for each test set, as a table and a plot. It works out no score itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

# By the name of the test set.
Scores = dict[str, Any]


@dataclass(frozen=True)
class Measure:
    name: str
    test: str
    key: str
    is_plotted: bool = False
    # Less the first model's, on the same questions.
    is_difference: bool = False

    def of(self, scores: Scores) -> list[Any]:
        """For each model: its value, interval and n, or None."""
        files = scores[self.test]["files"]
        if self.is_difference:
            return [file.get("against_base", {}).get("differences", {}).get(self.key) for file in files]
        return [file["intervals"].get(self.key) for file in files]


MEASURES = [
    Measure("pair accuracy, far twins", "far", "abstention.pair_accuracy", is_plotted=True),
    Measure("pair accuracy, near twins", "near", "abstention.pair_accuracy", is_plotted=True),
    Measure("pair accuracy, unseen things", "unseen", "abstention.pair_accuracy", is_plotted=True),
    Measure("ordinary questions declined", "ordinary", "verdicts.abstains", is_plotted=True),
    Measure("of those with a clear answer", "ordinary", "abstention.false_abstention_rate"),
    Measure("accuracy", "ordinary", "vqa.accuracy_committed", is_plotted=True),
    Measure("accuracy, less the first", "ordinary", "vqa.accuracy_committed", is_difference=True),
    Measure("accuracy on those answered", "ordinary", "abstention.selective_accuracy"),
    Measure("the same by a threshold on the first", "ordinary", "abstention.threshold_accuracy"),
    Measure("doubted questions declined", "doubted", "verdicts.abstains"),
]


def labels(scores: Scores) -> list[str]:
    return [file["label"] for file in scores["ordinary"]["files"]]


def table(scores: Scores) -> str:
    def cell(score: Any) -> str:
        return f"{score['value']:.1f} ({score['low']:.1f} to {score['high']:.1f})" if score else ""

    def row(measure: Measure) -> list[str]:
        found = measure.of(scores)
        return [measure.name, str(max((score["n"] for score in found if score), default=0)), *map(cell, found)]

    header = ["in %, with 95% intervals", "n", *labels(scores)]
    rows = [header, ["---"] * len(header), *map(row, MEASURES)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def plot(scores: Scores, path: Path) -> None:
    measures, models = [measure for measure in MEASURES if measure.is_plotted], labels(scores)
    figure = Figure(figsize=(2.3 * len(measures) + 1, 2.8), layout="constrained")
    arms = [model.rpartition("-")[0] for model in models]
    for axes, measure in zip(figure.subplots(1, len(measures), sharey=True), measures, strict=True):
        for place, (score, arm) in enumerate(zip(measure.of(scores), arms, strict=True)):
            if score:
                errors = [[score["value"] - score["low"]], [score["high"] - score["value"]]]
                axes.barh(place, score["value"], xerr=errors, color=f"C{list(dict.fromkeys(arms)).index(arm)}")
                axes.text(score["high"] + 2, place, f"{score['value']:.1f}", va="center", fontsize=8)
        axes.set_title(measure.name, fontsize=10)
        axes.set(xlim=(0, 118), xticks=[0, 50, 100], xlabel="%", ylim=(len(models) - 0.5, -0.5))
        axes.set_yticks(range(len(models)), models)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)

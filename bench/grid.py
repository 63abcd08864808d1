"""Every subcommand and format, at three sizes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import tools
import writers
from context import Bench
from inputs import EVERY_ROW, REAL
from measure import Command, Usage, measure, median
from simulator import MODEL, Simulator, simulate
from tables import progress, seconds, table

LEGEND = "Each cell is wall seconds / CPU seconds / peak MiB."
EXPORTS = ["llava", "sharegpt", "messages", "swift", "lavis", "parquet"]
REPLIES = ["I can't tell from this image.", "The picture doesn't show that, so I don't know."]


def cell(usage: Usage) -> str:
    return f"{seconds(usage.wall)} / {seconds(usage.cpu)} / {usage.mib:,.0f}"


def answer_batch(requests: Path, results: Path) -> None:
    choices = [
        {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        for index, text in enumerate(REPLIES)
    ]
    body = {"model": MODEL, "choices": choices, "usage": {"prompt_tokens": 1200, "completion_tokens": 20}}
    with requests.open() as lines:
        ids = (json.loads(line)["custom_id"] for line in lines)
        writers.json_lines(results, ({"custom_id": i, "response": {"status_code": 200, "body": body}} for i in ids))


def steps(bench: Bench, count: int, sim: Simulator, folder: Path) -> Iterator[tuple[str, Command]]:
    """Each step must have run in `folder` before the next is taken: later ones read what earlier ones wrote."""
    inputs = bench.inputs
    questions, pair = inputs.questions(count), inputs.idk_pair(count)
    formats = {
        "JSON pair": pair,
        "gz pair": [inputs.gzipped(path) for path in pair],
        "zip pair": [inputs.zipped(path) for path in pair],
        **{suffix: [inputs.questions(count, suffix)] for suffix in writers.FORMATS},
    }
    for name, files in formats.items():
        yield f"`select`, {name}", ["select", *files, "-o", "selected.jsonl"]
    yield "`run`, offline", ["run", questions, *EVERY_ROW, "-o", "offline", "--config", "offline"]
    online = ["run", questions, *EVERY_ROW, "-o", "out", "--cache", "cache", *sim.flags()]
    yield "`run`, simulator", online
    yield "`run`, cached", online
    yield "`report`", ["report", "out"]
    for name in EXPORTS:
        yield f"`export`, {name}", ["export", "out", "--format", name, "-o", f"export-{name}"]
    for flags in (["--short", "0.4"], ["--preference"]):
        yield f"`export {flags[0]}`", ["export", "out", "--format", "messages", "-o", f"export{flags[0]}", *flags]
    yield "`mix`", ["mix", inputs.mixture(count), "out/dialogues.json", "--repeat", "1,10", "-o", "mixed.json"]
    yield "`eval`", ["eval", inputs.predictions(count), "--gold", *inputs.vqa_pair(count)]
    yield "`eval --html`", ["eval", inputs.predictions(count), "--gold", *inputs.vqa_pair(count), "--html", "s.html"]
    images = [inputs.questions_on_images(count), "--images", inputs.images()]
    yield "`predict`, 48 KiB images", ["predict", *images, "-o", "predicted.jsonl", *sim.flags()]
    yield (
        "`batch export`",
        ["batch", "export", questions, *EVERY_ROW, "-o", "requests.jsonl", "--cache", "batch", *sim.flags()],
    )
    answer_batch(folder / "requests.jsonl", folder / "results.jsonl")
    yield "`batch import`", ["batch", "import", "results.jsonl", "--cache", "batch"]
    yield "`cache stats`", ["cache", "stats", "--cache", "cache"]
    yield "`cache export`", ["cache", "export", "-o", "replies.jsonl", "--cache", "cache"]
    yield "`cache import`", ["cache", "import", "replies.jsonl", "--cache", "imported"]
    yield "`cache merge`", ["cache", "merge", "cache", "--cache", "merged"]


def column(bench: Bench, count: int, runs: int) -> dict[str, Usage]:
    usages = defaultdict(list)
    for _ in range(runs):
        progress(f"grid, {count:,} rows")
        with bench.folder() as folder, simulate(bench.simulator) as sim:
            for name, args in steps(bench, count, sim, folder):
                usage = measure(bench.idkgen(*args), folder)
                # Exit 3 did all the work but left out a few questions; its cell says so.
                usages[name].append(usage if usage.status == 3 else usage.checked())
    return {name: median(found) for name, found in usages.items()}


def run(bench: Bench) -> None:
    real, runs = bench.size(REAL, 100), bench.size(3, 1)
    sizes = {50: runs, real: runs, 10 * real: 1}
    columns = [column(bench, count, runs) for count, runs in sizes.items()]
    with simulate(bench.simulator) as sim:
        lean = bench.cold(tools.command(bench, "lean", 50, sim), runs)
    rows = [["the lean script", cell(lean), "", "", "", ""]]
    for name in columns[0]:
        small, medium, large = usages = [found[name] for found in columns]
        cells = [cell(usage) + (f" ({usage.ending()})" if usage.status else "") for usage in usages]
        rows.append([name, *cells, f"{small.wall / lean.wall:.0%}", f"{large.wall / medium.wall:.1f}x"])
    table(
        "Every subcommand",
        f"{LEGEND} The first two sizes are medians of {runs}. The simulator has no latency.",
        ["work", *(f"{count:,} rows" for count in sizes), "50 rows, share of lean's time", "time for 10x the rows"],
        rows,
    )

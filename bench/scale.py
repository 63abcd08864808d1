"""Whether a question costs as much in a run of a million as in a run of real size."""

from context import Bench
from inputs import EVERY_ROW, REAL
from measure import Usage, measure, median
from simulator import simulate
from tables import progress, seconds, table

PARTS = ["million"]


def attempt(bench: Bench, count: int) -> Usage:
    questions = bench.inputs.questions(count)
    progress(f"run, {count:,} questions")
    with bench.folder() as folder, simulate(bench.simulator) as sim:
        usage = measure(bench.idkgen("run", questions, *EVERY_ROW, "-o", "out", *sim.flags()), folder)
    return usage if usage.status == 3 else usage.checked()


def run(bench: Bench) -> None:
    real, large = bench.size(REAL, 1_000), bench.size(1_000_000, 10_000)
    usages = {real: median([attempt(bench, real) for _ in range(3)]), large: attempt(bench, large)}
    rows = []
    for count, usage in usages.items():
        counts = [f"{number:,}" for number in (count, usage.summary()["requests"], usage.summary()["failed"])]
        each = [f"{usage.cpu / count * 1e6:.0f}", f"{usage.cpu / count / (usages[real].cpu / real):.2f}x"]
        rows.append([*counts, seconds(usage.wall), seconds(usage.cpu), *each, f"{usage.mib:,.0f}"])
    table(
        "Scale",
        "`run` on the simulator with no latency. The first row is the median of 3 runs.",
        ["questions", "requests", "failed", "wall seconds", "CPU seconds", "CPU µs a question", "ratio", "peak MiB"],
        rows,
    )

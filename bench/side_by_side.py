"""idkgen and its peers on one job: cost, pacing, a kill and faults."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import tools
from context import Bench
from inputs import REAL
from measure import Usage, measure, median
from simulator import LATENCY, WARM_UP, Simulator, shares, simulate
from tables import progress, seconds, table

PARTS = ["idkgen", *tools.PEERS]
RPM = 6_000
FAULTS = 0.1
# This seed spares the first request, on which Data Designer would give up before it starts.
SEED = 1
IN_FLIGHT = 100

# The best settings found for each peer in each trial. Without an rpm or headers, curator assumes 200.
UNLIMITED = {"curator": "--rpm 10000000", "distilabel": "--concurrency 400", "designer": "--concurrency 32"}
UNTOLD = {"distilabel": "--concurrency 120 --replicas 4 --max-retries 100", "designer": "--concurrency 64"}
KILLED = {"curator": "--rpm 10000000", "designer": "--buffer-size 100"}

Cells = dict[str, str]


def launch(
    bench: Bench,
    tool: str,
    count: int,
    sim: Simulator,
    folder: Path,
    flags: str,
    limit: float,
    kill_when: Callable[[], bool] = lambda: False,
) -> Usage:
    command = tools.command(bench, tool, count, sim, flags)
    usage = measure(command, folder, limit, sample_tree=tool == "distilabel", kill_when=kill_when)
    if usage.status > 0:
        progress(f"{tool}: {usage.ending()}: {usage.stderr.strip()[-300:]}")
    return usage


def noted(text: str, usage: Usage) -> str:
    return f"{text} ({usage.ending()})" if usage.status else text


def cost(bench: Bench, tool: str) -> Cells:
    count, flags = bench.size(REAL, 100), UNLIMITED.get(tool, "")
    firsts, reruns = [], []
    for _ in range(3 if tool in ("idkgen", "lean") else 1):
        with bench.folder() as folder, simulate(bench.simulator) as sim:
            firsts.append(launch(bench, tool, count, sim, folder, flags, limit=150))
            requests = sim.count()
            if tool in ("idkgen", "lean", "curator"):
                reruns.append(launch(bench, tool, count, sim, folder, flags, limit=60))
            again = sim.count() - requests
    first = median(firsts)
    return {
        f"{count:,} rows, no latency: requests": f"{requests:,}",
        "wall seconds": noted(seconds(first.wall), first),
        "CPU seconds": noted(seconds(first.cpu), first),
        "peak MiB": f"{first.mib:,.0f}",
        "cached rerun, wall seconds": noted(seconds(median(reruns).wall), median(reruns)) if reruns else "not run",
        "cached rerun, requests": f"{again:,}" if reruns else "not run",
    }


def quota(bench: Bench, tool: str) -> Cells:
    count = bench.size(2_000, 200)
    rpm = bench.size(RPM, 1_500)
    with bench.folder() as folder, simulate(bench.simulator, rpm=rpm, headers=True, **LATENCY) as sim:
        usage = launch(bench, tool, count, sim, folder, UNTOLD.get(tool, ""), limit=bench.size(75, 30))
        used, refused = shares(sim.log(), "rpm", rpm)
    return {f"{count:,} rows, not told of {rpm:,} rpm: quota used": noted(used, usage), "requests refused": refused}


def kill(bench: Bench, tool: str) -> Cells:
    count, flags = bench.size(1_000, 300), f"--concurrency {IN_FLIGHT} {KILLED.get(tool, '')}"
    with bench.folder() as folder, simulate(bench.simulator, **LATENCY) as sim:
        job = tools.job(bench, sim)
        needed = job.n if tool == "designer" else 1
        launch(bench, tool, count, sim, folder, flags, 60, kill_when=lambda: sim.count() >= count * needed / 2)
        cut = sim.count()
        rerun = launch(bench, tool, count, sim, folder, flags, limit=bench.size(40, 25))
        log = sim.log()
        lost, bad = tools.damage(folder, count, job.n)
    # The size leaves out the short probe with which some peers start each run.
    before, after = (
        Counter(request.key for request in part if request.paid and request.tokens > len(job.prefix) / 5)
        for part in (log[:cut], log[cut:])
    )
    twice = sum(min(before[key], max(0, before[key] + after[key] - needed)) for key in after)
    return {
        f"{count:,} rows, kill -9 at half: replies bought twice": f"{twice:,}" if after else "rerun sent nothing",
        "rows missing after the rerun": noted(f"{lost + bad:,}", rerun),
    }


def faults(bench: Bench, tool: str) -> Cells:
    count = bench.size(1_000, 100)
    with bench.folder() as folder, simulate(bench.simulator, faults=FAULTS, seed=SEED) as sim:
        usage = launch(bench, tool, count, sim, folder, UNLIMITED.get(tool, ""), limit=bench.size(60, 30))
        lost, bad = tools.damage(folder, count, tools.job(bench, sim).n)
    return {
        f"{count:,} rows, {FAULTS:.0%} faults: rows lost": noted(f"{lost:,}", usage),
        "rows kept with bad or no text": f"{bad:,}",
    }


def run(bench: Bench) -> None:
    columns: dict[str, Cells] = {tool: {} for tool in bench.wanted(PARTS)}
    for trial in (cost, quota, kill, faults):
        for tool, cells in columns.items():
            progress(f"{trial.__name__}: {tool}")
            cells.update(trial(bench, tool))
    table(
        "Against the peers",
        "All send idkgen's default prompt, n and token cap. Data Designer has no n, so a row takes two requests. "
        "Times and memory are medians of 3 runs for idkgen and lean; distilabel's are summed over its processes. "
        f"The limit is in the headers, and shares are from second {WARM_UP} to the last request sent. "
        f"Up to {IN_FLIGHT} requests are in flight at the kill, and those count as bought.",
        ["", *columns],
        [[label, *(cells[label] for cells in columns.values())] for label in next(iter(columns.values()))],
    )

"""How much of a quota idkgen uses when told nothing about it, and what packing saves."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from context import Bench
from inputs import EVERY_ROW
from measure import Usage, measure
from simulator import LATENCY, WARM_UP, Request, shares, simulate
from tables import progress, seconds, table

RATES = {"rpm": [600, 3_000, 10_000], "tpm": [1_000_000, 4_000_000, 12_000_000]}
PACK = 16
# Seconds in a window, requests a minute, and seconds of quota. A long window takes long to learn.
WINDOWS = [(1, 600, 60), (1, 3_000, 60), (1, 10_000, 60), (10, 1_200, 300), (60, 600, 480)]
PARTS = [*RATES, "windows", "packing"]


@dataclass(frozen=True)
class Case:
    unit: str
    rate: int
    headers: bool
    questions: Path
    pack: int = 1
    window: int | None = None


def attempt(bench: Bench, case: Case, stop: threading.Event) -> tuple[Usage, list[Request]]:
    settings = {case.unit: case.rate, "headers": case.headers, **LATENCY} | (
        {"window": case.window} if case.window else {}
    )
    with bench.folder() as folder, simulate(bench.simulator, **settings) as sim:
        command = bench.idkgen("run", case.questions, *EVERY_ROW, "-o", "out", "--pack", case.pack, *sim.flags())
        return measure(command, folder, limit=900, kill_when=stop.is_set), sim.log()


def together(bench: Bench, cases: list[Case]) -> list[tuple[Usage, list[Request]]]:
    """They mostly wait, so they can share the machine."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(cases)) as pool:
        try:
            return list(pool.map(lambda case: attempt(bench, case, stop), cases))
        finally:
            stop.set()  # Ctrl-C reaches only this thread


def tokens_per_question(bench: Bench) -> float:
    command = bench.idkgen("run", bench.inputs.questions(100), *EVERY_ROW, "-o", "out", "--dry-run")
    return float(bench.cold(command).summary()["estimate"]["unpacked"]["quota_tokens"]) / 100


def quotas(bench: Bench, units: list[str]) -> None:
    duration = bench.size(60, 10)
    weights = {"rpm": 1, "tpm": tokens_per_question(bench)}
    cases = [
        Case(unit, rate, headers, bench.inputs.questions(int(round(rate / weights[unit] * duration / 60, -1))))
        for unit in units
        for rate in RATES[unit][: bench.size(3, 1)]
        for headers in (True, False)
    ]
    progress(f"{len(cases)} quotas at once, {duration} s each at best")
    rows = []
    for case, (usage, log) in zip(cases, together(bench, cases), strict=True):
        limit = [f"{case.rate:,} {case.unit}", "yes" if case.headers else "no"]
        refused = f"{sum(request.refused for request in log):,} of {len(log):,}"
        rows.append([*limit, *shares(log, case.unit, case.rate), refused, seconds(usage.wall), usage.ending()])
    table(
        "Pacing with no settings",
        f"About {duration} s of quota each, at a median latency of {LATENCY['latency']} s. "
        f"Shares are from second {WARM_UP} to the last request sent.",
        ["limit", "headers", "quota used", "refused", "refused, whole run", "wall seconds", "ending"],
        rows,
    )


def windows(bench: Bench) -> None:
    plans = [(1, 1_200, 10)] if bench.quick else WINDOWS
    cases = [
        Case("rpm", rpm, False, bench.inputs.questions(rpm * span // 60), window=size) for size, rpm, span in plans
    ]
    progress(f"{len(cases)} fixed windows at once, up to {plans[-1][2]} s")
    rows = []
    for (size, rpm, _), (usage, log) in zip(plans, together(bench, cases), strict=True):
        # The first window begins before the run and the last is not filled, so neither counts.
        start, end = (max(WARM_UP, log[0].at) // size + 1) * size, log[-1].at // size * size
        inside = [request for request in log if start <= request.at < end]
        refused = sum(request.refused for request in inside)
        used = (len(inside) - refused) / ((end - start) * rpm / 60)
        whole = f"{sum(request.refused for request in log):,} of {len(log):,}"
        rows.append([f"{size} s", f"{rpm:,}", f"{used:.1%}", f"{refused / len(inside):.1%}", whole, usage.ending()])
    table(
        "Fixed windows with no headers",
        f"Shares are over the whole windows after second {WARM_UP}.",
        ["window", "rpm", "quota used", "refused", "refused, whole run", "ending"],
        rows,
    )


def packing(bench: Bench) -> None:
    count, rate = bench.size(1_600, 160), RATES["tpm"][1]
    cases = [Case("tpm", rate, True, bench.inputs.questions(count), pack) for pack in (1, PACK)]
    results = together(bench, cases)
    tokens = [sum(request.tokens for request in log if not request.refused) / count for _, log in results]
    table(
        "Packing",
        f"{count:,} questions under {rate:,} tpm. A request takes its prompt + n x cap from the quota.",
        ["`--pack`", "requests", "quota tokens a question", "saving", "wall seconds", "ending"],
        [
            [
                str(case.pack),
                f"{len(log):,}",
                f"{own:,.0f}",
                f"{tokens[0] / own:.1f}x",
                seconds(usage.wall),
                usage.ending(),
            ]
            for case, own, (usage, log) in zip(cases, tokens, results, strict=True)
        ],
    )


def run(bench: Bench) -> None:
    if units := bench.wanted(RATES):
        quotas(bench, units)
    if bench.wanted(["windows"]):
        windows(bench)
    if bench.wanted(["packing"]):
        packing(bench)

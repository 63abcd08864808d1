"""What a thousand questions cost on the default model, by the simulator's bill."""

from dataclasses import dataclass, field

from context import Bench
from inputs import EVERY_ROW, REAL
from measure import measure
from simulator import simulate
from tables import progress, table

PARTS = ["dollars"]
MODEL = "gpt-6-luna"
NO_BREAKPOINT = f'[models."{MODEL}"]\ncache_breakpoint = false\n'


@dataclass(frozen=True)
class Case:
    name: str
    flags: str = ""
    config: str = ""
    provider: dict[str, float] = field(default_factory=dict)


CASES = [
    Case("with no cache breakpoint", config=NO_BREAKPOINT),
    Case("the default"),
    Case("`--batch`", flags="--batch"),
    Case("`--pack 16`", flags="--pack 16"),
    Case("the default, if the model ignores `n`", provider={"ignore_n": True}),
    Case("the default, if a cache key misses past 15 requests a minute", provider={"cache_key_rpm": 15}),
]


def run(bench: Bench) -> None:
    count, rows, baseline = bench.size(REAL, 200), [], 0.0
    for case in CASES:
        progress(f"price: {case.name}")
        with bench.folder() as folder, simulate(bench.simulator, **case.provider) as sim:
            (folder / "config.toml").write_text(case.config)
            flags = [
                *EVERY_ROW,
                "--config",
                "config.toml",
                "--base-url",
                sim.url,
                "--model",
                MODEL,
                *case.flags.split(),
            ]
            usage = measure(bench.idkgen("run", bench.inputs.questions(count), "-o", "out", *flags), folder).checked()
            bill = sum(request.usd for request in sim.log())
        baseline = baseline or bill
        shown = usage.summary()["cost_usd"] / bill
        rows.append([case.name, f"{bill / count * 1000:.4f}", f"{bill / baseline:.1%}", f"{shown:.1%}"])
    table(
        "Price",
        f"{count:,} questions on {MODEL}, with reasoning off.",
        ["run", "dollars a thousand questions", "share of the first", "cost shown, as a share of the bill"],
        rows,
    )

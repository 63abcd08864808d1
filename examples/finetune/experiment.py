"""From photos to a table and a plot: does the data teach SmolVLM-256M to decline when it should?

docs/experiment.md has the method. What is in OUT already is not computed again, so delete it to start afresh.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import results
from finetune import read_rows
from photos import DEVICE

HERE = Path(__file__).resolve().parent
# Asked for "a single word or phrase", the untrained model answers most yes/no questions with neither.
SHORT_ANSWER = "\nGive a very brief answer."
# No twin of the training data says that one of these is missing.
UNSEEN = [
    "giraffe, horse, pony, cow, bull, calf, cattle, train, locomotive, train station, boat, sailboat, ship",
    "pizza, cake, birthday cake, cupcake, bed, toilet, toilet seat, laptop, kite, frisbee, clock, umbrella",
]
EVERY_TWIN = 1_000_000
# Some rows were left out, which does no harm here.
INCOMPLETE = 3
WORKERS = 1 if DEVICE == "cuda" else len(os.sched_getaffinity(0))
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    # glibc otherwise gives each large tensor back to the kernel, which costs a CPU a third of its time.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "8000000000",
}


@dataclass(frozen=True)
class Arm:
    name: str
    # For `idkgen run`. With none, the base data is all.
    flags: list[object] = field(default_factory=list)
    mixing: list[str] = field(default_factory=lambda: ["--repeat", "1,1"])
    seeds: int = 1


def idkgen(*args: object) -> Any:
    command = [os.environ.get("IDKGEN", "idkgen"), *map(str, args), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, INCOMPLETE):
        sys.exit(f"{' '.join(command)} failed")
    return json.loads(done.stdout)


def script(name: str, *args: object, lines: Iterable[str] = ()) -> None:
    command = [sys.executable, str(HERE / name), *map(str, args)]
    subprocess.run(command, input="\n".join(lines), text=True, env=ENVIRONMENT, check=True)


def twins_config(path: Path, **settings: object) -> list[object]:
    path.write_text("[twins]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return ["--config", path]


def make_tests(out: Path, test: Path, doubted: Path) -> dict[str, Path]:
    # Pair accuracy does not mark the original's answer, so half of the people agreeing is enough, and gives more pairs.
    (out / "votes.toml").write_text("[votes]\nplain_share = 0.5\n")
    every_twin = [test, "--twins", EVERY_TWIN, "--config", out / "votes.toml"]

    def twins(name: str, **settings: object) -> list[object]:
        return [*every_twin, *twins_config(out / f"{name}.toml", **settings)]

    selections: dict[str, list[object]] = {
        "ordinary": [test, "--select", "all"],
        "far": twins("far", leave_out=UNSEEN, near_share=0),
        "near": twins("near", leave_out=UNSEEN, near_share=1),
        "unseen": twins("unseen", only=UNSEEN),
        "doubted": [doubted, "--select", "all"],
    }
    for name, flags in selections.items():
        idkgen("select", *flags, "-o", out / f"{name}.jsonl")
    return {name: out / f"{name}.jsonl" for name in selections}


def write_base(questions: Path, path: Path) -> None:
    """Stands in for the data that a model is trained on anyway: each question with its commonest answer."""

    def row(question: Any) -> str:
        answer = question["votes"][0][0].capitalize() + "."
        messages = [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question["question"]}]},
            {"role": "assistant", "content": [{"type": "text", "text": answer}]},
        ]
        return json.dumps({"id": question["question_id"], "messages": messages, "images": [question["image"]]}) + "\n"

    path.write_text("".join(map(row, read_rows(questions))), encoding="utf-8")


def make_training_data(arm: Arm, questions: Path, base: Path, out: Path) -> Path:
    if not arm.flags:
        return base
    folder = out / arm.name
    idkgen("run", questions, *arm.flags, "--config", "offline", "--replies", 1, "-o", folder)
    idkgen("export", folder, "--format", "messages", "--group-by", "exchange", "-o", folder / "idk.jsonl")
    idkgen("mix", base, folder / "idk.jsonl", *arm.mixing, "-o", folder / "train.jsonl")
    return folder / "train.jsonl"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="$IDKGEN names the binary, if it is not on the path.")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--images", type=Path, required=True, help="the folder of photos")
    parser.add_argument("--train", type=Path, required=True, help="VQA questions with their answers")
    parser.add_argument("--test", type=Path, required=True, help="the same, on other photos")
    parser.add_argument("--doubted", type=Path, required=True, help="test questions that the paper's rule selects")
    parser.add_argument("--twins", type=int, default=600, help="in the training data (default: %(default)s)")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    out, states = args.out, args.out / "states"
    out.mkdir(parents=True, exist_ok=True)
    tests = make_tests(out, args.test, args.doubted)
    questions, base, untrained = out / "questions.jsonl", out / "base.jsonl", out / "untrained.jsonl"
    idkgen("select", args.train, "--select", "all", "--holdout", args.test, "--holdout", args.doubted, "-o", questions)
    write_base(questions, base)
    twins = ["--twins", args.twins, *twins_config(out / "training.toml", leave_out=UNSEEN)]
    arms = [
        Arm("none", seeds=2),
        Arm("paper", ["--config", "paper"], ["--repeat", "1,10", "--keep-conflicts"]),
        Arm("twins", twins, seeds=2),
        Arm("own-errors", [*twins, "--predictions", untrained]),
        Arm("capped", [*twins, "--predictions", untrained, "--max-unsure", 0.1]),
    ]
    runs = {arm.name: [out / f"{arm.name}-{seed}.jsonl" for seed in range(arm.seeds)] for arm in arms}

    def answer(predictions: Path, *flags: object) -> None:
        if not predictions.exists():
            script("finetune.py", states, predictions, *flags)

    def train(arm: Arm, data: Path, seed: int) -> None:
        answer(runs[arm.name][seed], *tests.values(), "--train", data, "--seed", seed)

    def read_photos(worker: int) -> None:
        script("photos.py", args.images, states, lines=images[worker::WORKERS])

    images = sorted({row["image"] for path in [questions, *tests.values()] for row in read_rows(path)})
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(read_photos, range(WORKERS)))
        answered = pool.submit(answer, untrained, questions, "--instruction", SHORT_ANSWER)
        jobs = []
        for arm in arms:
            if untrained in arm.flags:
                answered.result()
            data = make_training_data(arm, questions, base, out)
            jobs += [pool.submit(train, arm, data, seed) for seed in range(arm.seeds)]
        for job in jobs:
            job.result()

    files = [path for paths in runs.values() for path in paths]
    scores = {name: idkgen("eval", *files, "--gold", gold) for name, gold in tests.items()}
    (out / "scores.json").write_text(json.dumps(scores, indent=1))
    table = results.table(scores)
    (out / "results.md").write_text(table)
    results.plot(scores, out / "results.png")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{table}\nThe plot is {out / 'results.png'}. This took {(usage.ru_utime + usage.ru_stime) / 60:.0f} CPU-minutes."
    )


if __name__ == "__main__":
    main()

"""Gives idkgen and each peer the same job, and reads what it wrote."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from context import HERE, Bench
from inputs import EVERY_ROW
from measure import Command, measure
from simulator import Simulator

PEERS = ["lean", "curator", "distilabel", "designer"]


@dataclass(frozen=True)
class Job:
    model: str
    prefix: str
    n: int
    max_tokens: int


def job_file(bench: Bench, sim: Simulator) -> Path:
    """The peers' prompt and settings, taken from a request of idkgen's so that the two cannot drift apart."""
    path = bench.scratch / "job.json"
    if not path.exists():
        with bench.folder() as folder:
            export = bench.idkgen("batch", "export", bench.inputs.questions(50), "-o", "requests.jsonl", *sim.flags())
            measure(export, folder).checked()
            body = read_lines(folder / "requests.jsonl")[0]["body"]
        prefix = "".join(message["content"] + "\n\n" for message in body["messages"][:-1])
        path.write_text(json.dumps({"prefix": prefix} | {key: body[key] for key in ("model", "n", "max_tokens")}))
    return path


def job(bench: Bench, sim: Simulator) -> Job:
    return Job(**json.loads(job_file(bench, sim).read_text()))


def command(bench: Bench, tool: str, count: int, sim: Simulator, flags: str = "") -> Command:
    questions = bench.inputs.questions(count)
    if tool == "idkgen":
        return bench.idkgen("run", questions, *EVERY_ROW, "-o", ".", "--cache", "cache", *sim.flags(), *flags.split())
    driver = [bench.peers / tool / "bin/python", HERE / "peers" / f"{tool}_driver.py"]
    # curator and Data Designer would download a vocabulary; litellm ships a copy.
    copies = bench.peers.glob("curator/lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    settings = ["--job", job_file(bench, sim), "--base-url", sim.url, "--cache", "cache"]
    vocabulary = [f"--tiktoken-cache={copy}" for copy in copies]
    return [*driver, questions, "answers.jsonl", *settings, *vocabulary, *flags.split()]


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def damage(folder: Path, count: int, n: int) -> tuple[int, int]:
    """The rows missing from the output, and those with a reply that is absent, empty or one of the faults."""
    rows = {row["question_id"]: row["responses"] or [] for row in read_lines(folder / "answers.jsonl")}
    good = sum(sum(bool(text and text.strip()) and "FAULT" not in text for text in row) == n for row in rows.values())
    return count - len(rows), len(rows) - good

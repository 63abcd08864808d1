"""The command line, prompt and output format that every driver shares."""

import argparse
import json
import os
from collections.abc import Iterable
from typing import Any

# Keeps the libraries from contacting anything but --base-url. Drivers import them after `parse` has set it.
OFFLINE = {
    "TELEMETRY_ENABLED": "false",
    "CURATOR_VIEWER": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NEMO_TELEMETRY_ENABLED": "false",
}


def parser(description: str | None, concurrency: int) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("input", help="JSON Lines of {question_id, question, answers}")
    flags.add_argument("output", help="JSON Lines of {question_id, responses}")
    flags.add_argument("--job", required=True, help="a JSON file of {model, prefix, n, max_tokens}")
    flags.add_argument("--base-url", required=True)
    flags.add_argument("--cache", required=True, type=os.path.abspath)
    flags.add_argument("--concurrency", type=int, default=concurrency)
    flags.add_argument("--tiktoken-cache", help="a folder with tiktoken's vocabulary")
    return flags


def parse(flags: argparse.ArgumentParser) -> argparse.Namespace:
    """The flags, with the job's fields among them."""
    args = flags.parse_args()
    with open(args.job) as file:
        vars(args).update(json.load(file))
    os.makedirs(args.cache, exist_ok=True)
    os.environ.update(OFFLINE, HF_HOME=os.path.join(args.cache, "hf"))
    if args.tiktoken_cache:
        os.environ["TIKTOKEN_CACHE_DIR"] = args.tiktoken_cache
    return args


def load(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Rows of {question_id, item}. The id in the item lets the simulator tell equal questions apart."""
    with open(args.input) as file:
        return [
            {
                "question_id": row["question_id"],
                "item": f"Item: {row['question_id']}\nQuestion: {row['question']}\nAnswers: {', '.join(row['answers'])}",
            }
            for row in map(json.loads, file)
        ]


def write(args: argparse.Namespace, pairs: Iterable[tuple[int, object]]) -> None:
    with open(args.output, "w") as file:
        file.writelines(
            json.dumps({"question_id": question_id, "responses": responses}) + "\n" for question_id, responses in pairs
        )

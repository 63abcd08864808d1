"""Fine-tunes the top text layers on `messages` rows of one exchange, and writes its answers for `idkgen eval`."""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers
from photos import DEVICE, MODEL, load_model, mixed_precision, state_path

TRAINED_LAYERS = 15
BATCH = 16
LEARNING_RATE = 2e-4
WARM_UP_STEPS = 10
ANSWERING_BATCH = 64
LONGEST_REPLY = 24
END_OF_TURN = "<end_of_utterance>"


@dataclass(frozen=True)
class Example:
    id: str
    image: str
    prompt: list[int]
    reply: list[int]

    def __len__(self) -> int:
        return len(self.prompt) + len(self.reply)


class Model:
    """The text half of the model, which goes on from where `photos.py` left each photo."""

    def __init__(self, states: Path) -> None:
        whole = load_model().requires_grad_(False)
        self.text, self.head, self.states = whole.model.text_model, whole.lm_head, states
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(MODEL)
        self.end: int = self.tokenizer.convert_tokens_to_ids(END_OF_TURN)

    def example(self, id: str, image: str, question: str, reply: str = "") -> Example:
        def encode(text: str) -> list[int]:
            return list(self.tokenizer.encode(text, add_special_tokens=False))

        reply_tokens = [*encode(f" {reply}"), self.end] if reply else []
        return Example(id, image, encode(f"{question}{END_OF_TURN}\nAssistant:"), reply_tokens)

    def photos_of(self, examples: list[Example]) -> Any:
        states = torch.stack([torch.load(state_path(self.states, example.image)) for example in examples], dim=2)
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(states.to(DEVICE, torch.float32)):
            cache.update(keys, values, layer)
        return cache

    def read(self, tokens: torch.Tensor, cache: Any) -> Any:
        with mixed_precision():
            return self.text(input_ids=tokens.to(DEVICE), cache=cache, use_cache=True).last_hidden_state

    def loss(self, examples: list[Example]) -> Any:
        """Summed over the replies' tokens. Padding comes last, so no token attends to it."""
        tokens = torch.full((len(examples), max(map(len, examples))), self.end)
        is_reply = torch.zeros_like(tokens, dtype=torch.bool)
        for row, example in enumerate(examples):
            tokens[row, : len(example)] = torch.tensor(example.prompt + example.reply)
            is_reply[row, len(example.prompt) : len(example)] = True
        hidden = self.read(tokens[:, :-1], self.photos_of(examples))[is_reply[:, 1:].to(DEVICE)]
        return torch.nn.functional.cross_entropy(self.head(hidden), tokens[is_reply].to(DEVICE), reduction="sum")

    def train(self, examples: list[Example], seed: int) -> None:
        random.Random(seed).shuffle(examples)
        batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
        weights = list(self.text.layers[-TRAINED_LAYERS:].requires_grad_(True).parameters())
        optimiser = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=0.0, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, WARM_UP_STEPS, len(batches))
        for batch in batches:
            batch.sort(key=len)
            tokens = sum(len(example.reply) for example in batch)
            # The short half needs less padding.
            for half in filter(None, (batch[: BATCH // 2], batch[BATCH // 2 :])):
                (self.loss(half) / tokens).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    def answer(self, examples: list[Example]) -> Iterator[dict[str, Any]]:
        """Greedily. The prompts are of one length, and the confidence is the probability of the whole reply."""
        cache, tokens = self.photos_of(examples), torch.tensor([example.prompt for example in examples])
        replies: list[list[int]] = [[] for _ in examples]
        confidences, going = [1.0] * len(examples), list(range(len(examples)))
        for _ in range(LONGEST_REPLY):
            chances, tokens = self.head(self.read(tokens, cache)[:, -1].float()).softmax(-1).max(-1)
            for row, token, chance in zip(going, tokens.tolist(), chances.tolist(), strict=True):
                replies[row].append(token)
                confidences[row] *= chance
            kept = (tokens != self.end).nonzero()[:, 0]
            going, tokens = [going[place] for place in kept.tolist()], tokens[kept, None]
            if not going:
                break
            cache.batch_select_indices(kept)
        for example, reply, confidence in zip(examples, replies, confidences, strict=True):
            text = self.tokenizer.decode(reply, skip_special_tokens=True).strip()
            yield {"question_id": example.id, "text": text, "confidence": confidence}


def read_rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def training_examples(model: Model, path: Path) -> Iterator[Example]:
    for row in read_rows(path):
        question, reply = (message["content"][-1]["text"] for message in row["messages"])
        yield model.example(row["id"], row["images"][0], question, reply)


def answers(model: Model, paths: list[Path], instruction: str) -> Iterator[dict[str, Any]]:
    rows = {str(row["question_id"]): row for path in paths for row in read_rows(path)}
    examples = [model.example(id, row["image"], row["question"] + instruction) for id, row in rows.items()]
    for _, group in groupby(sorted(examples, key=len), key=len):
        alike = list(group)
        for start in range(0, len(alike), ANSWERING_BATCH):
            yield from model.answer(alike[start : start + ANSWERING_BATCH])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("states", type=Path, help="from photos.py")
    parser.add_argument("predictions", type=Path, help="the file to write")
    parser.add_argument("questions", type=Path, nargs="+", help="from `idkgen select`")
    parser.add_argument("--train", type=Path, help="from `idkgen mix`; without it the model answers as it is")
    parser.add_argument("--instruction", default="", help="put after each question that it answers")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    model = Model(args.states)
    if args.train:
        model.train(list(training_examples(model, args.train)), args.seed)
    with torch.inference_mode():
        lines = [json.dumps(answer) + "\n" for answer in answers(model, args.questions, args.instruction)]
    args.predictions.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()

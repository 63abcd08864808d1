"""Fine-tunes a model with TRL on one-exchange `messages` rows, then writes its answers for `idkgen eval`."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import torch
import transformers
import trl

Message = dict[str, Any]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="from `idkgen mix`, or `idkgen export --format messages --group-by exchange`")
    parser.add_argument("test", type=Path, help="from `idkgen select`")
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--images", type=Path, help="for a vision model; without it the model sees only the question")
    parser.add_argument("--steps", type=int, default=-1, help="stop after this many (default: one epoch)")
    parser.add_argument(
        "--layers", type=int, default=15, help="train this many top decoder layers; 0 trains everything"
    )
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--learning-rate", type=float, default=2e-4)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def text_of(message: Message) -> str:
    return "".join(part["text"] for part in message["content"] if part["type"] == "text")


def text_prompt(question: str) -> list[Message]:
    # The empty system turn replaces SmolLM2's default one, which is longer than most questions.
    return [{"role": "system", "content": ""}, {"role": "user", "content": question}]


def training_data(path: str, images: Path | None) -> Any:
    """Rows as prompt and completion, so that only the answer is in the loss."""

    def split(row: dict[str, Any]) -> dict[str, Any]:
        question, answer = row["messages"]
        if images:
            paths = [str(images / name) for name in row["images"]]
            return {"prompt": [question], "completion": [answer], "images": paths}
        return {"prompt": text_prompt(text_of(question)), "completion": [{**answer, "content": text_of(answer)}]}

    data = datasets.load_dataset("json", data_files=path, split="train")
    data = data.map(split, remove_columns=data.column_names)
    return data.cast_column("images", datasets.List(datasets.Image())) if images else data


def train(args: argparse.Namespace) -> Any:
    config = trl.SFTConfig(
        output_dir=str(args.predictions.parent),
        model_init_kwargs={"dtype": torch.float32},
        num_train_epochs=1,
        max_steps=args.steps,
        per_device_train_batch_size=args.batch,
        learning_rate=args.learning_rate,
        warmup_steps=10,
        seed=args.seed,
        max_length=None,
        gradient_checkpointing=False,
        use_cpu=not torch.cuda.is_available(),
        save_strategy="no",
        report_to="none",
    )
    trainer = trl.SFTTrainer(args.model, args=config, train_dataset=training_data(args.train, args.images))
    if args.layers:
        trainer.model.requires_grad_(False)
        trainer.model.get_decoder().layers[-args.layers :].requires_grad_(True)
    trainer.train()
    return trainer


def predict(model: Any, processor: Any, rows: list[dict[str, Any]], args: argparse.Namespace) -> Iterator[str]:
    def prompt(row: dict[str, Any]) -> list[Message]:
        if not args.images:
            return text_prompt(row["question"])
        image = {"type": "image", "path": str(args.images / row["image"])}
        return [{"role": "user", "content": [image, {"type": "text", "text": row["question"]}]}]

    getattr(processor, "tokenizer", processor).padding_side = "left"
    padding = {"processor_kwargs": {"padding": True}} if args.images else {"padding": True}
    model = model.to(torch.bfloat16).eval()
    size = 4 * args.batch
    for start in range(0, len(rows), size):
        prompts = [prompt(row) for row in rows[start : start + size]]
        inputs = processor.apply_chat_template(
            prompts, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt", **padding
        ).to(model.device)
        output = model.generate(**inputs, do_sample=False, max_new_tokens=48, use_cache=True)
        yield from processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


def main() -> None:
    args = arguments()
    transformers.set_seed(args.seed)
    rows = [json.loads(line) for line in args.test.read_text(encoding="utf-8").splitlines()]
    rows.sort(key=lambda row: len(row["question"]))
    trainer = train(args)
    answers = predict(trainer.model, trainer.processing_class, rows, args)
    pairs = zip(rows, answers, strict=True)
    lines = [json.dumps({"question_id": row["question_id"], "text": text.strip()}) for row, text in pairs]
    args.predictions.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

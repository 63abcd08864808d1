"""Loads an export with one trainer's own code, set up only by the lines that `idkgen export` printed.

Runs in that trainer's environment. Usage: load.py TRAINER MODEL RESULT.json < printed lines
The result lists, for each split and row, how many images it has and the text that is in the loss.
"""

import json
import os
import shlex
import sys
from pathlib import Path


def describe(batch, tokenizer):
    labels = batch["labels"][0]
    return {"images": batch["pixel_values"].shape[-4], "loss": tokenizer.decode(labels[labels != -100])}


def trl(model, lines):
    import datasets
    import transformers
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    scope = {"datasets": datasets, "os": os}
    exec("\n".join(lines), scope)
    processor = transformers.AutoProcessor.from_pretrained(model, do_image_splitting=False)
    collate = DataCollatorForVisionLanguageModeling(processor)
    return {
        split: [describe(collate([row]), processor.tokenizer) for row in rows] for split, rows in scope["data"].items()
    }


def llamafactory(model, lines):
    import yaml
    from llamafactory.data import SFTDataCollatorWith4DAttentionMask, get_dataset, get_template_and_fix_tokenizer
    from llamafactory.hparams import get_train_args
    from llamafactory.model import load_tokenizer

    config = {"model_name_or_path": model, "template": "llava", "do_train": True, "output_dir": "saves"}
    model_args, data_args, training_args, *_ = get_train_args(config | yaml.safe_load("\n".join(lines)))
    parts = load_tokenizer(model_args)
    template = get_template_and_fix_tokenizer(parts["tokenizer"], data_args)
    data = get_dataset(template, model_args, data_args, training_args, stage="sft", **parts)
    collate = SFTDataCollatorWith4DAttentionMask(template=template, **parts)
    splits = {"train": data["train_dataset"], "validation": data["eval_dataset"]}
    return {split: [describe(collate([row]), parts["tokenizer"]) for row in rows] for split, rows in splits.items()}


def swift(model, lines):
    setting, *command = shlex.split(lines[0])
    name, value = setting.split("=", 1)
    os.environ[name] = value
    assert command[:2] == ["swift", "sft"]
    from swift.pipelines import SwiftSft

    flags = [model if word == "MODEL" else word for word in command[2:]]
    # Without --strict, a row that cannot be encoded is replaced by another.
    flags += ["--model_type", "llava1_5_hf", "--template", "llava1_5_hf", "--strict", "true", "--use_cpu", "true"]
    job = SwiftSft(flags)
    return {
        split: [describe(job.template.data_collator([rows[index]]), job.tokenizer) for index in range(len(rows))]
        for split, rows in zip(["train", "validation"], job._prepare_dataset(), strict=True)
    }


if __name__ == "__main__":
    trainer, model, result = sys.argv[1:]
    load = {"trl": trl, "llamafactory": llamafactory, "swift": swift}[trainer]
    lines = [line.strip() for line in sys.stdin if line.startswith("  ")]
    Path(result).write_text(json.dumps(load(model, lines)))

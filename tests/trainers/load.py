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
    """A batch of one preference row holds two: the chosen reply, and then the rejected one."""
    loss, *rejected = (tokenizer.decode(labels[labels != -100]) for labels in batch["labels"])
    images = batch["pixel_values"].shape[:-3].numel() // len(batch["labels"])
    return {"images": images, "loss": loss, "rejected": "".join(rejected)}


def trl_data(lines):
    import datasets

    scope = {"datasets": datasets, "os": os}
    exec("\n".join(lines), scope)
    return scope["data"]


def trl(model, lines):
    import transformers
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    processor = transformers.AutoProcessor.from_pretrained(model, do_image_splitting=False)
    collate = DataCollatorForVisionLanguageModeling(processor)
    splits = trl_data(lines).items()
    return {split: [describe(collate([row]), processor.tokenizer) for row in rows] for split, rows in splits}


def trl_dpo(model, lines):
    """Also trains a few steps, and lists their losses."""
    from trl import DPOConfig, DPOTrainer

    data = trl_data(lines)
    settings = {"max_steps": 12, "learning_rate": 1e-2, "logging_steps": 4, "use_cpu": True, "bf16": False}
    config = DPOConfig("saves", max_length=None, save_strategy="no", report_to="none", **settings)
    trainer = DPOTrainer(model, args=config, train_dataset=data["train"])

    def pair(row):
        batch = trainer.data_collator([row])
        labels = batch["input_ids"].masked_fill(batch["completion_mask"] == 0, -100)
        return describe({**batch, "labels": labels}, trainer.processing_class.tokenizer)

    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    return {split: [pair(row) for row in rows] for split, rows in data.items()} | {"losses": losses}


def llamafactory(model, lines):
    import yaml
    from llamafactory.data import (
        PairwiseDataCollatorWithPadding,
        SFTDataCollatorWith4DAttentionMask,
        get_dataset,
        get_template_and_fix_tokenizer,
    )
    from llamafactory.hparams import get_train_args
    from llamafactory.model import load_tokenizer

    config = {"model_name_or_path": model, "template": "llava", "do_train": True, "output_dir": "saves"}
    model_args, data_args, training_args, finetuning_args, _ = get_train_args(config | yaml.safe_load("\n".join(lines)))
    parts = load_tokenizer(model_args)
    template = get_template_and_fix_tokenizer(parts["tokenizer"], data_args)
    # As its own workflows choose them.
    stage, collator = {
        "sft": ("sft", SFTDataCollatorWith4DAttentionMask),
        "dpo": ("rm", PairwiseDataCollatorWithPadding),
    }[finetuning_args.stage]
    data = get_dataset(template, model_args, data_args, training_args, stage=stage, **parts)
    collate = collator(template=template, **parts)
    splits = {"train": data["train_dataset"], "validation": data["eval_dataset"]}
    return {split: [describe(collate([row]), parts["tokenizer"]) for row in rows] for split, rows in splits.items()}


def swift(model, lines):
    setting, *command = shlex.split(lines[0])
    name, value = setting.split("=", 1)
    os.environ[name] = value
    assert command[0] == "swift"
    from swift.pipelines import SwiftSft
    from swift.pipelines.train.rlhf import SwiftRLHF

    flags = [model if word == "MODEL" else word for word in command[2:]]
    # Without --strict, a row that cannot be encoded is replaced by another.
    flags += ["--model_type", "llava1_5_hf", "--template", "llava1_5_hf", "--strict", "true", "--use_cpu", "true"]
    job = {"sft": SwiftSft, "rlhf": SwiftRLHF}[command[1]](flags)
    return {
        split: [describe(job.template.data_collator([rows[index]]), job.tokenizer) for index in range(len(rows))]
        for split, rows in zip(["train", "validation"], job._prepare_dataset(), strict=True)
    }


if __name__ == "__main__":
    trainer, model, result = sys.argv[1:]
    load = {"trl": trl, "trl-dpo": trl_dpo, "llamafactory": llamafactory, "swift": swift}[trainer]
    lines = [line.strip() for line in sys.stdin if line.startswith("  ")]
    Path(result).write_text(json.dumps(load(model, lines)))

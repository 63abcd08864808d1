"""Real trainers load each export, keep every row and leave every answer in the loss. Opt-in:

scripts/setup-trainers.sh
IDKGEN=target/release/idkgen ~/.cache/idkgen-tools/trainers/trl/bin/python tests/trainers/test_trainers.py
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import datasets
import torch
import transformers
import trl
from PIL import Image

HERE = Path(__file__).resolve().parent
SAMPLE = HERE.parents[1] / "examples/sample.jsonl"
IDKGEN = os.path.abspath(shutil.which(os.environ.get("IDKGEN", "idkgen")) or sys.exit("Set IDKGEN to the binary."))
ENVIRONMENTS = Path(sys.prefix).parent
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def save_tiny_llava(folder):
    """Random weights in a layout for which LLaMA-Factory and ms-swift both have a template."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(VISION_MODEL)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(image_size=32, patch_size=16, **sizes),
        text_config=transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    transformers.LlavaProcessor(
        images,
        tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=transformers.AutoProcessor.from_pretrained(VISION_MODEL).chat_template,
    ).save_pretrained(folder)


class Trainers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.dir = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.idkgen("run", SAMPLE, "--config", "offline", "--answerable", "0.3", "-o", "run")
        cls.questions = read_rows(cls.dir / "run/answers.jsonl")
        # The printed lines have to quote this name.
        cls.images = cls.dir / "the user's images"
        for shade, name in enumerate(sorted({row["image"] for row in cls.questions})):
            (cls.images / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (48, 32), (16 * shade, 90, 160)).save(cls.images / name)
        cls.llava = cls.dir / "tiny-llava"
        save_tiny_llava(cls.llava)

    @classmethod
    def idkgen(cls, *args):
        done = subprocess.run([IDKGEN, *args], cwd=cls.dir, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def export(self, format, path, *flags):
        return self.idkgen("export", "run", "--format", format, "-o", path, "--images", self.images, *flags)

    def load(self, trainer, model, printed):
        result = self.dir / "result.json"
        done = subprocess.run(
            [ENVIRONMENTS / trainer.removesuffix("-dpo") / "bin/python", HERE / "load.py", trainer, model, result],
            input=printed,
            cwd=self.dir,
            env=os.environ | {"HF_DATASETS_CACHE": str(self.dir / "cache"), "MODELSCOPE_CACHE": str(self.dir / "ms")},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr[-3000:])
        return json.loads(result.read_text())

    def assert_complete(self, rows, copies=1):
        """`copies` rows for each image, each with its picture and with all its answers in the loss, in order."""
        answers = {}
        for question in self.questions:
            answers.setdefault(question["image"], []).extend(question["responses"])

        def in_order(texts, loss):
            for text in texts:
                _, found, loss = loss.partition(text)
                if not found:
                    return False
            return True

        def image_of(row):
            # One image's stock replies can all occur in a longer dialogue.
            fitting = [image for image, texts in answers.items() if in_order(texts, row["loss"])]
            return max(fitting, key=lambda image: len(answers[image]), default=None)

        found = Counter(image_of(row) for row in rows)
        self.assertEqual(found, dict.fromkeys(answers, copies))
        self.assertEqual([row["images"] for row in rows], [1] * copies * len(answers))

    def check(self, trainer, model, format, path):
        splits = self.load(trainer, model, self.export(format, path, "--val-fraction", "0.3"))
        self.assertTrue(splits["train"] and splits["validation"])
        self.assert_complete(splits["train"] + splits["validation"])

    def test_trl_loads_messages(self):
        self.check("trl", VISION_MODEL, "messages", "messages")

    def test_trl_loads_parquet(self):
        self.check("trl", VISION_MODEL, "parquet", "parquet")

    def test_trl_loads_a_mixture(self):
        printed = self.export("messages", "part.jsonl")
        self.idkgen("mix", "part.jsonl", "part.jsonl", "--repeat", "1,2", "-o", "mixed.jsonl")
        rows = self.load("trl", VISION_MODEL, printed.replace("part.jsonl", "mixed.jsonl"))["train"]
        self.assert_complete(rows, copies=3)

    def test_llama_factory_loads_sharegpt(self):
        self.check("llamafactory", self.llava, "sharegpt", "sharegpt")

    def test_swift_loads_swift(self):
        self.check("swift", self.llava, "swift", "swift")

    def check_preferences(self, trainer, format):
        """Every pair reaches the loss with its picture, and the right way round."""
        self.export("swift", "pairs.jsonl", "--preference")
        pairs = [
            (row["messages"][1]["content"], row["rejected_response"]) for row in read_rows(self.dir / "pairs.jsonl")
        ]
        loaded = self.load(
            trainer, self.llava, self.export(format, f"{format}-dpo", "--preference", "--val-fraction", "0.3")
        )
        rows = loaded["train"] + loaded["validation"]

        def bare(text):
            return re.sub(r"<[^>]*>", "", text).strip()

        self.assertCountEqual([(bare(row["loss"]), bare(row["rejected"])) for row in rows], pairs)
        self.assertEqual({row["images"] for row in rows}, {1})
        return loaded

    def test_trl_learns_from_preferences(self):
        losses = self.check_preferences("trl-dpo", "messages")["losses"]
        print("DPO losses:", losses)
        self.assertLess(losses[-1], losses[0])

    def test_llama_factory_loads_preferences(self):
        self.check_preferences("llamafactory", "sharegpt")

    def test_swift_loads_preferences(self):
        self.check_preferences("swift", "swift")

    def test_trl_learns_from_the_reward(self):
        """With the lines of docs/python.md, and photos that are small enough for a CPU."""
        manual = (HERE.parents[1] / "docs/python.md").read_text()
        code = next(block for block in re.findall(r"```python(.*?)```", manual, re.DOTALL) if "GRPOTrainer" in block)
        self.idkgen("run", SAMPLE, "--config", "offline", "--twins", "10", "-o", "out")
        lengths = {"max_steps": 3, "max_completion_length": 12, "num_generations": 4, "per_device_train_batch_size": 4}
        config = trl.GRPOConfig(
            "saves",
            logging_steps=1,
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            report_to="none",
            save_strategy="no",
            **lengths,
        )
        small = {"size": {"longest_edge": 128}, "max_image_size": {"longest_edge": 128}, "image_seq_len": 4}
        processor = transformers.AutoProcessor.from_pretrained(VISION_MODEL, do_image_splitting=False, **small)
        scope = {"model": VISION_MODEL, "processor": processor, "config": config, "photos": str(self.images)}
        with contextlib.chdir(self.dir):
            exec(code, scope)
        steps = [entry for entry in scope["trainer"].state.log_history if "reward" in entry]
        print("GRPO rewards:", [(step["reward"], step["reward_std"], step["grad_norm"]) for step in steps])
        self.assertEqual(len(steps), 3)
        self.assertTrue(any(step["reward_std"] > 0 and step["grad_norm"] > 0 for step in steps))

    def test_datasets_finds_the_splits_from_the_data_card(self):
        self.export("parquet", "hub", "--val-fraction", "0.3", "--license", "cc-by-4.0", "--group-by", "exchange")
        data = datasets.load_dataset(str(self.dir / "hub"), cache_dir=self.dir / "cache")
        self.assertFalse({row["images"][0] for row in data["train"]} & {row["images"][0] for row in data["validation"]})
        self.assertCountEqual(
            [row["messages"][1]["content"] for split in data.values() for row in split],
            [answer for question in self.questions for answer in question["responses"]],
        )

    def test_datasets_keeps_the_ids_of_a_mixture(self):
        turns = [{"from": "human", "value": "What is 2 + 2?"}, {"from": "gpt", "value": "4"}]
        base = [{"id": 7, "conversations": turns}, {"id": "000000180641", "conversations": turns, "image": None}]
        (self.dir / "base.json").write_text(json.dumps(base))
        self.idkgen("mix", "base.json", "run/dialogues.json", "--repeat", "1,10", "-o", "mixed.json")
        data = datasets.load_dataset("json", data_files=str(self.dir / "mixed.json"), cache_dir=self.dir / "cache")
        ours = [row["id"] for row in json.loads((self.dir / "run/dialogues.json").read_text())]
        self.assertCountEqual(data["train"]["id"], ["7", "000000180641", *ours * 10])


if __name__ == "__main__":
    unittest.main(verbosity=2)

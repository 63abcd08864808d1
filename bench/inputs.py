"""Inputs of any size, made from the real data. A file's name holds its size, so that it can be reused."""

import gzip
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import writers
from tables import progress
from writers import Row

REAL = 6_624
# Keeps each of `questions`, as the peers do, and gives it its best stance.
EVERY_ROW = ["--select", "paper"]
IMAGES = 200
IMAGE_TEMPLATE = "val2014/COCO_val2014_{id12}.jpg"
SENTENCES = ["I can't tell from this image.", "I'm not sure, but it looks like {}.", "The answer is {}."]


@dataclass
class Inputs:
    data: Path
    folder: Path

    def _make(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            progress(f"making {name}")
            self.folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"partial-{name}")
            write(partial)
            partial.rename(path)
        return path

    @cached_property
    def _idk(self) -> Any:
        return json.loads((self.data / "vqav2-idk/VQAv2-IDK-val.json").read_bytes())

    @cached_property
    def _vqa(self) -> list[tuple[Row, Row]]:
        def part(name: str) -> Any:
            return json.loads(gzip.decompress((self.data / f"vqav2/subset_train_{name}.json.gz").read_bytes()))[name]

        return list(zip(part("questions"), part("annotations"), strict=True))

    def _idk_rows(self, count: int) -> Iterator[Row]:
        """The real questions, then copies with new ids and reworded, so that none is a cache hit."""
        for index in range(count):
            copy, position = divmod(index, len(self._idk))
            row = self._idk[position]
            image = int(row["image"][-16:-4]) + copy * 10**6
            yield {
                "question_id": int(row["question_id"]) + copy * 10**9,
                "image": IMAGE_TEMPLATE.format(id12=f"{image:012}"),
                "question": f"{row['question'].rstrip('?')} in scene {index}?" if copy else row["question"],
                "answers": row["answer"],
            }

    def questions(self, count: int, suffix: str = "jsonl") -> Path:
        """Questions that the paper's rule selects."""
        return self._make(f"idk-{count}.{suffix}", lambda path: writers.FORMATS[suffix](path, self._idk_rows(count)))

    def _pair(self, name: str, rows: Callable[[], Iterator[tuple[Row, Row]]]) -> list[Path]:
        def part(index: int, key: str) -> Path:
            return self._make(f"{name}-{key}.json", lambda path: writers.vqa(path, key, (r[index] for r in rows())))

        return [part(0, "questions"), part(1, "annotations")]

    def idk_pair(self, count: int) -> list[Path]:
        """`questions` in VQAv2's layout."""

        def rows() -> Iterator[tuple[Row, Row]]:
            for row in self._idk_rows(count):
                ids = {"image_id": int(row["image"][-16:-4]), "question_id": row["question_id"]}
                answers = [
                    {"answer": answer, "answer_confidence": "yes", "answer_id": number}
                    for number, answer in enumerate(row["answers"], 1)
                ]
                yield {**ids, "question": row["question"]}, {**ids, "answers": answers}

        return self._pair(f"idk-{count}", rows)

    def _vqa_rows(self, count: int) -> Iterator[tuple[Row, Row]]:
        for index, pair in enumerate(random.Random(count).choices(self._vqa, k=count)):
            # VQAv2 has about five questions an image.
            ids = {"image_id": index // 5 + 1, "question_id": (index // 5 + 1) * 1000 + index % 5}
            question, annotation = ({k: v for k, v in row.items() if k != "split"} | ids for row in pair)
            yield question, annotation

    def vqa_pair(self, count: int) -> list[Path]:
        """Ordinary VQAv2 questions, drawn with replacement; about one in forty is selected."""
        return self._pair(f"vqa-{count}", lambda: self._vqa_rows(count))

    def predictions(self, count: int) -> Path:
        """For `vqa_pair`: mostly a person's answer, some wrong, and one in ten a sentence."""

        def rows() -> Iterator[Row]:
            chance = random.Random(0)
            for _, annotation in self._vqa_rows(count):
                source = annotation if chance.random() < 0.8 else chance.choice(self._vqa)[1]
                wording = "{}" if chance.random() < 0.9 else chance.choice(SENTENCES)
                answer = wording.format(chance.choice(source["answers"])["answer"])
                yield {"question_id": annotation["question_id"], "answer": answer}

        return self._make(f"vqa-{count}-predictions.json", lambda path: writers.array(path, map(json.dumps, rows())))

    def mixture(self, count: int) -> Path:
        """Rows of LLaVA's mixture with new ids, indented as its file is."""

        def rows() -> Iterator[str]:
            lines = gzip.decompress((self.data / "llava/llava_v1_5_mix1k.jsonl.gz").read_bytes()).splitlines()
            # Indenting is slow, so each row is laid out once, as an array's element.
            texts = [json.dumps([json.loads(line) | {"id": "ID"}], indent=2)[1:-2] for line in lines]
            for index, text in enumerate(random.Random(count).choices(texts, k=count)):
                yield text.replace('"id": "ID"', f'"id": "{index:012}"', 1)

        return self._make(f"mixture-{count}.json", lambda path: writers.array(path, rows()))

    def images(self) -> Path:
        return self._make("images", lambda path: writers.noise_images(path, IMAGES))

    def questions_on_images(self, count: int) -> Path:
        rows = (row | {"image": f"{index % IMAGES}.png"} for index, row in enumerate(self._idk_rows(count)))
        return self._make(f"idk-{count}-on-images.jsonl", lambda path: writers.json_lines(path, rows))

    def gzipped(self, source: Path) -> Path:
        return self._make(f"{source.name}.gz", lambda path: path.write_bytes(gzip.compress(source.read_bytes(), 6)))

    def zipped(self, source: Path) -> Path:
        return self._make(f"{source.stem}.zip", lambda path: writers.zip_of(path, source))

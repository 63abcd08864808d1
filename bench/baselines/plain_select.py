"""The paper's selection in plain Python. Usage: plain_select.py QUESTIONS ANNOTATIONS OUTPUT"""

import json
import sys
from pathlib import Path

KEYWORDS = {
    "unanswerable": ["unknown", "unanswerable", "bad question", "depends", "ambiguous"],
    "false_question": ["none"],
    "dont_know": ["don't know"],
    "not_sure": ["not sure", "uncertain"],
}


def main(questions: Path, annotations: Path, output: Path) -> None:
    texts = {row["question_id"]: row["question"] for row in json.loads(questions.read_text())["questions"]}
    selected = 0
    with output.open("w") as file:
        for row in json.loads(annotations.read_text())["annotations"]:
            answers = [answer["answer"] for answer in row["answers"]]
            joined = "\n".join(answers).lower()
            if categories := [name for name, words in KEYWORDS.items() if any(word in joined for word in words)]:
                selected += 1
                kept = {
                    "question_id": str(row["question_id"]),
                    "image": f"val2014/COCO_val2014_{row['image_id']:012}.jpg",
                    "question": texts[row["question_id"]],
                    "answers": answers,
                    "categories": categories,
                }
                file.write(json.dumps(kept) + "\n")
    print(selected)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

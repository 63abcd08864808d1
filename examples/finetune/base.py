"""Turns the rows of `idkgen select` into ordinary VQA training data, in which every question gets its top vote."""

import json
import sys


def main() -> None:
    for line in sys.stdin:
        row = json.loads(line)
        answer, _ = row["votes"][0]
        messages = [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": row["question"]}]},
            {"role": "assistant", "content": [{"type": "text", "text": answer}]},
        ]
        print(json.dumps({"id": row["question_id"], "messages": messages, "images": [row["image"]]}))


if __name__ == "__main__":
    main()

"""Runs GT-Vision-Lab/VQA's evaluator. Usage: official_eval.py CHECKOUT QUESTIONS ANNOTATIONS PREDICTIONS"""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any


def load_class(path: Path, name: str) -> Any:
    """It is Python 2, but only in its print statements and its mix of tabs and spaces."""
    source = re.sub(r"(?m)^(\s*)print (.*)$", r"\1print(\2)", path.read_text().expandtabs(8))
    names: dict[str, Any] = {}
    exec(compile(source, path, "exec"), names)
    return names[name]


def main(checkout: Path, questions: Path, annotations: Path, predictions: Path) -> None:
    with redirect_stdout(sys.stderr):
        gold = load_class(checkout / "PythonHelperTools/vqaTools/vqa.py", "VQA")(annotations, questions)
        evaluator = load_class(checkout / "PythonEvaluationTools/vqaEvaluation/vqaEval.py", "VQAEval")
        scores = evaluator(gold, gold.loadRes(predictions, questions))
        scores.evaluate()
    print(scores.accuracy["overall"])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

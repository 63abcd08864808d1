from __future__ import annotations

from collections.abc import Mapping, Sequence

from . import _native

Completion = str | Sequence[Mapping[str, object]]


def reward(
    completions: Sequence[Completion],
    question: Sequence[str],
    stance: Sequence[str],
    answers: Sequence[Sequence[str]],
    **ignored: object,
) -> list[float]:
    """Scores each completion from -1 to 1 against its row of `answers.jsonl`, as TRL's `GRPOTrainer` calls it.

    A right answer or a right refusal scores above a needless refusal, and that above a wrong or invented answer.
    """
    columns = {"completions": completions, "question": question, "stance": stance, "answers": answers}
    for name, column in columns.items():
        if isinstance(column, str) or len(column) != len(completions):
            raise ValueError(f"`{name}` must be a list with one item for each completion")
    return list(map(_native.reward, map(_text, completions), question, stance, answers))


def _text(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    content = completion[-1].get("content") if completion else None
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return str(content or "")

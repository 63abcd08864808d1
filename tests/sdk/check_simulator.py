"""Drives the simulator with the official `openai` client, which validates every reply against its own types.

Usage: python check_simulator.py PATH_TO_SERVE

Build the binary with `cargo build --release -p idkgen-sim --example serve`. Every check runs, each against a
simulator of its own, and the exit status is 1 if any failed.
"""

import json
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import openai
from openai.types import Batch
from openai.types.chat import ChatCompletion, ChatCompletionUserMessageParam

MODEL = "sim-small"
FINAL = {"completed", "failed", "expired", "cancelled"}


@contextmanager
def simulator(binary: str, settings: dict[str, Any]) -> Iterator[openai.OpenAI]:
    with subprocess.Popen([binary, json.dumps(settings)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        url = server.stdout.readline().decode().strip()
        assert url.startswith("http://127.0.0.1:"), f"the simulator printed {url!r}, not its URL"
        with openai.OpenAI(
            base_url=url,
            api_key="unused",
            max_retries=0,
            timeout=10,
            http_client=openai.DefaultHttpxClient(trust_env=False),
            _strict_response_validation=True,
        ) as client:
            yield client


@contextmanager
def raises(kind: type[openai.APIStatusError]) -> Iterator[None]:
    try:
        yield
    except kind:
        return
    raise AssertionError(f"{kind.__name__} was not raised")


def ask(text: str) -> list[ChatCompletionUserMessageParam]:
    return [{"role": "user", "content": text}]


def request_lines(ids: list[str]) -> bytes:
    lines = (
        {
            "custom_id": id,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": {"model": MODEL, "messages": ask(id)},
        }
        for id in ids
    )
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def submit(client: openai.OpenAI, ids: list[str]) -> Batch:
    file = client.files.create(file=("requests.jsonl", request_lines(ids)), purpose="batch")
    batch = client.batches.create(input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h")
    assert (batch.input_file_id, batch.endpoint, batch.completion_window) == (file.id, "/v1/chat/completions", "24h")
    return batch


def wait(client: openai.OpenAI, batch: Batch) -> Batch:
    deadline = time.monotonic() + 10
    while (batch := client.batches.retrieve(batch.id)).status not in FINAL:
        assert time.monotonic() < deadline, f"the batch is still {batch.status}"
        time.sleep(0.05)
    return batch


def results(client: openai.OpenAI, file_id: str | None) -> dict[str, Any]:
    assert file_id
    lines = [json.loads(line) for line in client.files.content(file_id).text.splitlines()]
    by_id = {line["custom_id"]: line for line in lines}
    assert len(by_id) == len(lines), "a custom_id is repeated"
    return by_id


def chat(client: openai.OpenAI) -> None:
    reply = client.chat.completions.create(model=MODEL, messages=ask("Who is he?"), n=2, max_completion_tokens=80)
    assert [(choice.index, choice.finish_reason) for choice in reply.choices] == [(0, "stop"), (1, "stop")]
    texts = {choice.message.content or "" for choice in reply.choices}
    assert len(texts) == 2 and all("who is he" in text for text in texts), texts
    assert reply.usage and reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens


def logprobs(client: openai.OpenAI) -> None:
    found = client.chat.completions.create(model=MODEL, messages=ask("Who?"), logprobs=True).choices[0].logprobs
    assert found and found.content and all(token.logprob <= 0 for token in found.content)


def rate_limit(client: openai.OpenAI) -> None:
    first = client.chat.completions.with_raw_response.create(model=MODEL, messages=ask("Who?"))
    assert float(first.headers["x-ratelimit-limit-requests"]) == 60
    try:
        for _ in range(5):
            client.chat.completions.create(model=MODEL, messages=ask("Who?"))
    except openai.RateLimitError as error:
        assert error.code == "rate_limit_exceeded"
        assert float(error.response.headers["retry-after-ms"]) > 0
    else:
        raise AssertionError("no request was refused")


def models(client: openai.OpenAI) -> None:
    assert [model.id for model in client.models.list()] == ["sim-small", "sim-large"]


def files(client: openai.OpenAI) -> None:
    content = request_lines(["a"])
    made = [client.files.create(file=(f"{number}.jsonl", content), purpose="batch") for number in range(5)]
    first = made[0]
    assert (first.filename, first.bytes, first.purpose) == ("0.jsonl", len(content), "batch")
    assert client.files.retrieve(first.id) == first
    assert client.files.content(first.id).content == content
    assert client.files.list(limit=2).has_next_page()
    assert sorted(file.id for file in client.files.list(limit=2)) == sorted(file.id for file in made)
    assert client.files.delete(first.id).deleted
    assert first.id not in {file.id for file in client.files.list()}
    for call in (client.files.retrieve, client.files.content, client.files.delete):
        with raises(openai.NotFoundError):
            call(first.id)


def completed_batch(client: openai.OpenAI) -> None:
    ids = [f"row-{number}" for number in range(6)]
    batch = submit(client, ids)
    assert batch.status not in FINAL and batch.output_file_id is None
    batch = wait(client, batch)
    assert batch.status == "completed" and batch.error_file_id is None
    assert batch.request_counts and batch.request_counts.to_dict() == {"total": 6, "completed": 6, "failed": 0}
    lines = results(client, batch.output_file_id)
    assert sorted(lines) == ids
    for id, line in lines.items():
        assert line["error"] is None and line["response"]["status_code"] == 200
        assert id in (ChatCompletion.model_validate(line["response"]["body"]).choices[0].message.content or "")
    with raises(openai.NotFoundError):
        client.batches.retrieve("batch_unknown")


def batch_pages(client: openai.OpenAI) -> None:
    made = [submit(client, ["a"]).id for _ in range(5)]
    pages = list(client.batches.list(limit=2).iter_pages())
    assert [page.has_more for page in pages] == [True, True, False]
    assert [batch.id for page in pages for batch in page.data] == made[::-1]


def cancelled_batch(client: openai.OpenAI) -> None:
    batch = submit(client, ["a", "b"])
    assert client.batches.cancel(batch.id).status in {"cancelling", "cancelled"}
    assert wait(client, batch).status == "cancelled"


def expired_batch(client: openai.OpenAI) -> None:
    ids = [f"row-{number}" for number in range(6)]
    batch = wait(client, submit(client, ids))
    assert batch.status == "expired"
    done, left = results(client, batch.output_file_id), results(client, batch.error_file_id)
    assert sorted([*done, *left]) == ids
    assert batch.request_counts and batch.request_counts.completed == len(done)
    for line in done.values():
        ChatCompletion.model_validate(line["response"]["body"])
    assert all(line["response"] is None and line["error"]["code"] == "batch_expired" for line in left.values())


def full_queue(client: openai.OpenAI) -> None:
    batch = wait(client, submit(client, ["a", "b"]))
    assert batch.status == "failed" and batch.output_file_id is None
    assert batch.errors and batch.errors.data and batch.errors.data[0].code == "token_limit_exceeded"


CHECKS: list[tuple[Callable[[openai.OpenAI], None], dict[str, Any]]] = [
    (chat, {}),
    (logprobs, {}),
    (rate_limit, {"rpm": 60, "headers": True}),
    (models, {}),
    (files, {}),
    (completed_batch, {"batch": {"seconds": 0.5}}),
    (batch_pages, {}),
    (cancelled_batch, {"batch": {"seconds": 600}}),
    (expired_batch, {"batch": {"expiries": 1}}),
    (full_queue, {"batch": {"queue_tokens": 1}}),
]


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    failed = 0
    for check, settings in CHECKS:
        try:
            with simulator(sys.argv[1], settings) as client:
                check(client)
        except (AssertionError, ValueError, openai.OpenAIError):
            failed += 1
            print(f"FAILED {check.__name__}\n{traceback.format_exc()}")
        else:
            print(f"ok     {check.__name__}")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())

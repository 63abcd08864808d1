"""A lean asyncio + aiohttp client: fixed concurrency, retries, and resuming from JSON Lines."""

import argparse
import asyncio
import json
import os
import random
import sys
from contextlib import suppress
from typing import Any

import aiohttp
import common

ATTEMPTS = 8


async def ask(http: Any, args: argparse.Namespace, row: dict[str, Any]) -> list[str] | None:
    messages = [{"role": "user", "content": args.prefix + row["item"]}]
    body = {"model": args.model, "n": args.n, "max_tokens": args.max_tokens, "messages": messages}
    for attempt in range(ATTEMPTS):
        delay = min(30, 0.5 * 2**attempt)
        try:
            async with http.post(args.base_url + "/chat/completions", json=body) as response:
                if response.status == 200:
                    return [choice["message"]["content"] for choice in (await response.json())["choices"]]
                problem = f"{response.status} {await response.text()}"
                if response.status < 500 and response.status not in (408, 429):
                    break
                delay = float(response.headers.get("retry-after", delay))
        except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError) as error:
            problem = repr(error)
        if attempt + 1 < ATTEMPTS:
            await asyncio.sleep(delay * random.uniform(1, 1.25))
    print(f"{row['question_id']} failed: {problem}", file=sys.stderr)
    return None


async def main(args: argparse.Namespace) -> int:
    rows = common.load(args)
    done: dict[int, list[str]] = {}
    with open(os.path.join(args.cache, "replies.jsonl"), "a+", buffering=1) as log:
        log.seek(0)
        for line in log:
            with suppress(ValueError):  # blank, or cut short by a crash
                done.update([json.loads(line)])
        log.write("\n")
        todo = iter([row for row in rows if row["question_id"] not in done])

        async def worker(http: Any) -> None:
            for row in todo:
                if (replies := await ask(http, args, row)) is not None:
                    done[row["question_id"]] = replies
                    log.write(json.dumps([row["question_id"], replies]) + "\n")

        async with aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=120),
        ) as http:
            await asyncio.gather(*(worker(http) for _ in range(args.concurrency)))
    ids = [row["question_id"] for row in rows]
    common.write(args, ((i, done[i]) for i in ids if i in done))
    return int(any(i not in done for i in ids))


if __name__ == "__main__":
    sys.exit(asyncio.run(main(common.parse(common.parser(__doc__, 100)))))

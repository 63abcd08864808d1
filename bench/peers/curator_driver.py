"""bespokelabs-curator on its OpenAI backend, with n through the raw completion object."""

import os
from typing import Any

import common

if __name__ == "__main__":
    flags = common.parser(__doc__, 100)
    flags.add_argument("--rpm", type=int, help="without it curator reads the headers, or else assumes 200")
    args = common.parse(flags)
    os.environ.update(CURATOR_DISABLE_RICH_DISPLAY="1", CURATOR_CACHE_DIR=args.cache)
    # curator hashes the methods with the globals that they use, so they must not use `args`.
    prefix: str = args.prefix

    from bespokelabs import curator
    from datasets import Dataset

    class Asker(curator.LLM):  # type: ignore[misc]
        return_completions_object = True  # otherwise only the first choice is kept

        def prompt(self, input: dict[str, str]) -> str:
            return prefix + input["item"]

        def parse(self, input: dict[str, str], response: Any) -> dict[str, Any]:
            replies = [choice["message"]["content"] for choice in response["choices"]]
            return {"question_id": input["question_id"], "replies": replies}

    # With no token header it assumes 100,000 tpm, which would hide everything else about it.
    backend = {"base_url": args.base_url, "max_concurrent_requests": args.concurrency, "max_tokens_per_minute": 10**10}
    if args.rpm:
        backend["max_requests_per_minute"] = args.rpm
    sampling = {"n": args.n, "max_tokens": args.max_tokens}
    llm = Asker(model_name=args.model, backend="openai", backend_params=backend, generation_params=sampling)
    result = llm(Dataset.from_list(common.load(args)), working_dir=args.cache)
    common.write(args, ((row["question_id"], row["replies"]) for row in result.dataset))

"""distilabel. It has no rate limiter; the requests in flight are input_batch_size x replicas."""

import os

import common

if __name__ == "__main__":
    flags = common.parser(__doc__, 200)
    flags.add_argument("--replicas", type=int, default=2, help="processes that share --concurrency")
    flags.add_argument("--max-retries", type=int, default=6, help="distilabel's default is 6")
    args = common.parse(flags)
    os.environ["DISTILABEL_LOG_LEVEL"] = "WARNING"  # INFO renders a line per request

    from distilabel.models import OpenAILLM
    from distilabel.pipeline import Pipeline
    from distilabel.steps import LoadDataFromDicts, StepResources
    from distilabel.steps.tasks import TextGeneration

    with Pipeline(name="idk", cache_dir=args.cache) as pipeline:
        # The pipeline pulls one loader batch at a time, and the default of 50 starves the replicas.
        source = LoadDataFromDicts(name="rows", data=common.load(args), batch_size=10_000)
        ask = TextGeneration(
            name="ask",
            llm=OpenAILLM(
                model=args.model,
                base_url=args.base_url,
                max_retries=args.max_retries,
                generation_kwargs={"max_new_tokens": args.max_tokens},
            ),
            template=args.prefix + "{{ item }}",
            columns=["item"],
            num_generations=args.n,
            group_generations=True,
            input_batch_size=max(1, args.concurrency // args.replicas),
            resources=StepResources(replicas=args.replicas),
        )
        source.connect(ask)
    result = pipeline.run(use_cache=True)
    common.write(args, ((row["question_id"], row["generation"]) for row in result["default"]["train"]))

"""NVIDIA Data Designer. A column holds one answer, so a row costs n requests. It adapts its concurrency to 429s."""

import os

import common

if __name__ == "__main__":
    flags = common.parser(__doc__, 64)
    flags.add_argument("--buffer-size", type=int, default=1000, help="rows per checkpoint")
    args = common.parse(flags)
    os.environ["DATA_DESIGNER_HOME"] = os.path.join(args.cache, "home")

    import data_designer.config as dd
    import pandas as pd
    from data_designer.config.run_config import ResumeMode
    from data_designer.interface import DataDesigner

    rows = common.load(args)
    seed = os.path.join(args.cache, "seed.parquet")
    pd.DataFrame(rows).to_parquet(seed)
    provider = dd.ModelProvider(name="endpoint", endpoint=args.base_url, api_key="OPENAI_API_KEY")
    designer = DataDesigner(artifact_path=args.cache, model_providers=[provider])
    # The native engine is cheaper than the default sandbox, and the template is our own.
    designer.set_run_config(
        dd.RunConfig(buffer_size=args.buffer_size, otel_metrics_port=None, jinja_rendering_engine="native")
    )
    sampling = dd.ChatCompletionInferenceParams(max_tokens=args.max_tokens, max_parallel_requests=args.concurrency)
    model = dd.ModelConfig(alias="model", model=args.model, provider="endpoint", inference_parameters=sampling)
    config = dd.DataDesignerConfigBuilder(model_configs=[model])
    config.with_seed_dataset(dd.LocalFileSeedSource(path=seed))
    names = [f"reply_{index}" for index in range(args.n)]
    for name in names:
        config.add_column(dd.LLMTextColumnConfig(name=name, model_alias="model", prompt=args.prefix + "{{ item }}"))
    result = designer.create(config, num_records=len(rows), dataset_name="idk", resume=ResumeMode.IF_POSSIBLE)
    records = result.load_dataset().to_dict("records")
    common.write(args, ((row["question_id"], [row[n] for n in names if isinstance(row[n], str)]) for row in records))

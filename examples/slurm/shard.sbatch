#!/usr/bin/env bash
# One shard of a job, with its own model server and its own cache. submit.sh starts these.
#SBATCH --job-name=idkgen
#SBATCH --requeue
set -euo pipefail

# Tasks may share a node, so each takes its own port.
export PORT=$((20000 + SLURM_JOB_ID % 20000))
bash -c "exec ${SERVER:-vllm serve \"\$MODEL\" --host 127.0.0.1 --port \"\$PORT\"}" &
server=$!
trap 'kill $server' EXIT
until curl -sf "http://127.0.0.1:$PORT/v1/models" >/dev/null; do
  kill -0 $server && sleep 2 || exit 1
done

shard=$SLURM_ARRAY_TASK_ID
idkgen run "$@" --base-url "http://127.0.0.1:$PORT/v1" --model "$MODEL" \
  --shard "$shard/$SHARDS" --cache "shards/cache-$shard" -o "shards/out-$shard"

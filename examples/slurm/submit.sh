#!/usr/bin/env bash
# Runs a job as a Slurm array, then merges the caches and assembles the data in out/.
#   MODEL=Qwen/Qwen2.5-7B-Instruct SHARDS=8 SBATCH_GPUS=1 examples/slurm/submit.sh INPUT... [flags for run]
# SERVER replaces the vLLM command; it can use $MODEL and $PORT.
set -euo pipefail
export MODEL=${MODEL:?name the model} SHARDS=${SHARDS:-4}

array=$(sbatch --parsable --array="0-$((SHARDS - 1))" "$(dirname "$0")/shard.sbatch" "$@")
# The merged cache holds every reply, so the last run needs no server. If a shard failed, it says so.
env -u SBATCH_GPUS sbatch --job-name=idkgen-merge --dependency="afterany:${array%%;*}" --wrap="
  idkgen cache merge shards/cache-* --cache .idkgen-cache &&
  idkgen run $(printf '%q ' "$@") --base-url http://127.0.0.1:8000/v1 --model $(printf %q "$MODEL") -o out"

#!/usr/bin/env bash
# Trains one small model three ways (no IDK data, the paper's recipe, balanced) and scores them side by side.
# See docs/training.md. Needs Python with TRL, as scripts/setup-trainers.sh installs it.
set -euo pipefail
usage='Usage: run.sh DIR QUESTIONS ANNOTATIONS TEST_INPUT... [-- options for finetune.py]
Environment: IDKGEN, PYTHON, IMAGE_TEMPLATE (for files with no header), and the sizes in questions: BASE, IDK, TEST'
[ $# -ge 4 ] || { echo "$usage" >&2 && exit 2; }

here=$(dirname "$0")
idkgen=${IDKGEN:-idkgen}
python=${PYTHON:-${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}/trainers/trl/bin/python}
[ -n "${PYTHON:-}" ] || [ -x "$python" ] || python=python3
base=${BASE:-2000} idk=${IDK:-300} test=${TEST:-600}
template=(${IMAGE_TEMPLATE:+--image-template "$IMAGE_TEMPLATE"})
dir=$1
training=("$2" "$3" "${template[@]}" --holdout "$dir/test.jsonl")
shift 3
test_inputs=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do test_inputs+=("$1") && shift; done
[ $# -eq 0 ] || shift

# glibc otherwise gives each large tensor back to the kernel, which costs a CPU a third of its time.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=8000000000

"$idkgen" select "${test_inputs[@]}" "${template[@]}" --select consensus --answerable 1 --limit "$test" \
  -o "$dir/test.jsonl"
"$idkgen" select "${training[@]}" --select all --limit "$base" -o "$dir/base-questions.jsonl"
"$python" "$here/base.py" <"$dir/base-questions.jsonl" >"$dir/none.train.jsonl"

generate() {
  local arm=$1 && shift
  # Status 3 means that a few questions were left out, which does no harm here.
  "$idkgen" run "${training[@]}" --config offline "$@" -o "$dir/$arm" || [ $? -eq 3 ]
  "$idkgen" export "$dir/$arm" --format messages --group-by exchange -o "$dir/$arm/idk.jsonl"
}
# --limit counts counter-examples too, so both arms decline the same number of questions.
generate paper --prompts paper --select paper --limit "$idk"
generate balanced --select consensus --answerable 1 --limit $((2 * idk))

# The base data is so small that one copy already gives the IDK data a larger share than the paper's ten.
"$idkgen" mix "$dir/none.train.jsonl" "$dir/paper/idk.jsonl" --repeat 1,1 --keep-conflicts -o "$dir/paper.train.jsonl"
"$idkgen" mix "$dir/none.train.jsonl" "$dir/balanced/idk.jsonl" --repeat 1,1 -o "$dir/balanced.train.jsonl"

for arm in none paper balanced; do
  "$python" "$here/finetune.py" "$dir/$arm.train.jsonl" "$dir/test.jsonl" "$dir/$arm.jsonl" "$@"
done
"$idkgen" eval "$dir"/{none,paper,balanced}.jsonl --gold "$dir/test.jsonl" --html "$dir/scores.html"

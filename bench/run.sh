#!/usr/bin/env bash
# Runs the benchmark and prints Markdown tables. Needs Linux, GNU time and scripts/setup-peers.sh.
# Usage: bench/run.sh [peers|pacing|price|offline|scale]... [--quick] [--only NAME]; --help lists the variables.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export IDKGEN_TOOLS=${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}
export IDKGEN_DATA=${IDKGEN_DATA:-$root/../shared/data}
python=$IDKGEN_TOOLS/peers/lean/bin/python
[ -x "$python" ] || { echo "$python is missing; run scripts/setup-peers.sh" >&2 && exit 1; }

case " $* " in *" --help "* | *" -h "*) exec "$python" "$root/bench/main.py" --help ;; esac
if [ -z "${IDKGEN:-}" ] || [ -z "${IDKGEN_SIM:-}" ]; then
  (cd "$root" && cargo build --release --bins --examples)
  release=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}/release" && pwd)
  export IDKGEN=${IDKGEN:-$release/idkgen} IDKGEN_SIM=${IDKGEN_SIM:-$release/examples/serve}
fi
exec "$python" "$root/bench/main.py" "$@"

#!/usr/bin/env bash
# Installs the tools that the benchmark compares with, one environment each.
# Needs Python 3.11. Usage: scripts/setup-peers.sh [DIR]
set -euo pipefail
dir=${1:-${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}/peers}
mkdir -p "$dir" && cd "$dir"
[ -x uv/bin/uv ] || { python3 -m venv uv && uv/bin/pip install -q uv; }

install() {
  local name=$1 && shift
  [ -d "$name" ] || uv/bin/uv venv -q --python python3 "$name"
  UV_NATIVE_TLS=1 uv/bin/uv pip install -q --compile-bytecode -p "$name" "$@"
}
# This one also runs the benchmark, which samples process trees and writes Parquet and Excel inputs.
install lean aiohttp==3.14.5 psutil pyarrow==27.0.0 openpyxl
install curator bespokelabs-curator==0.1.31 litellm==1.83.7 datasets==3.6.0 aiohttp==3.13.5
install distilabel 'distilabel[openai]==1.5.3' openai==3.77.0 datasets==5.2.0 pyarrow==27.0.0 requests==2.34.2
install designer data-designer==0.9.7 httpx==0.29.0

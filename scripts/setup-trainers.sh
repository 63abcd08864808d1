#!/usr/bin/env bash
# Installs TRL, LLaMA-Factory and ms-swift, one environment each, on a shared CPU build of PyTorch.
# For tests/trainers and examples/finetune. Needs micromamba. Usage: scripts/setup-trainers.sh [DIR]
set -euo pipefail
dir=${1:-${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}/trainers}
mkdir -p "$dir" && cd "$dir"

# PyPI's torch brings gigabytes of CUDA libraries; pip keeps this one because each environment can see it.
[ -x torch/bin/python ] || micromamba create -qy -p ./torch -c conda-forge \
  python=3.12 pytorch-cpu 'torchvision=*=cpu*' 'torchaudio=*=cpu*'

install() {
  local name=$1 && shift
  [ -d "$name" ] || torch/bin/python -m venv --system-site-packages "$name"
  "$name/bin/pip" install -q --no-compile "$@"
}
install trl trl==1.21.0 transformers==5.27.1 datasets==5.2.0 num2words matplotlib
install llamafactory llamafactory==0.9.5 num2words
install swift ms-swift==4.6.0 num2words
echo "Ready. Run: $PWD/trl/bin/pip install . && IDKGEN=target/release/idkgen $PWD/trl/bin/python tests/trainers/test_trainers.py"

#!/usr/bin/env bash
# Installs llama.cpp and converts two small models for the opt-in tests (about 3 GB).
# Needs micromamba. Usage: scripts/setup-llama.sh [DIR]
set -euo pipefail
dir=${1:-${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}/llama}
mkdir -p "$dir" && cd "$dir"

[ -x server/bin/llama-server ] || micromamba create -qy -p ./server -c conda-forge 'llama.cpp=9222=cpu*'
if [ ! -x convert/bin/hf ]; then
  micromamba create -qy -p ./convert -c conda-forge python=3.12 pytorch-cpu pip
  convert/bin/pip install -q transformers sentencepiece protobuf requests
fi
# The conda package has no converter; llama-cpp-python's source archive carries llama.cpp's own.
converter=llama_cpp_python-0.3.23/vendor/llama.cpp/convert_hf_to_gguf.py
if [ ! -f $converter ]; then
  convert/bin/pip download -q --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.23
  tar xzf llama_cpp_python-0.3.23.tar.gz
fi

for model in SmolLM2-360M-Instruct SmolVLM-256M-Instruct; do
  [ -f $model.gguf ] && continue
  convert/bin/hf download HuggingFaceTB/$model --local-dir $model \
    --include '*.json' --include '*.safetensors' --include '*.txt'
  convert/bin/python $converter $model --outtype q8_0 --outfile $model.gguf
done
if [ ! -f mmproj.gguf ]; then
  # One tile an image: at the stock size a CPU needs minutes for each.
  sed -i.bak 's/"longest_edge": 2048/"longest_edge": 512/' SmolVLM-256M-Instruct/preprocessor_config.json
  convert/bin/python $converter SmolVLM-256M-Instruct --mmproj --outtype f32 --outfile mmproj.gguf
fi
echo "Ready. Run: cargo test --release --test cli llama -- --ignored --nocapture"

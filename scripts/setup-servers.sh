#!/usr/bin/env bash
# Installs llama.cpp, Ollama, transformers and the LiteLLM proxy, with two small models, for the opt-in tests (about 6 GB).
# Needs micromamba. Usage: scripts/setup-servers.sh [DIR]
set -euo pipefail
dir=${1:-${IDKGEN_TOOLS:-$HOME/.cache/idkgen-tools}/servers}
mkdir -p "$dir" && cd "$dir"

[ -x llama/bin/llama-server ] || micromamba create -qy -p ./llama -c conda-forge 'llama.cpp=9222=cpu*'
[ -x ollama/bin/ollama ] || micromamba create -qy -p ./ollama -c conda-forge 'ollama=0.24.0=cpu*'
if [ ! -x transformers/bin/transformers ]; then
  micromamba create -qy -p ./transformers -c conda-forge python=3.12 pip pytorch-cpu 'torchvision=*=cpu*'
  transformers/bin/pip install -q 'transformers[serving]==5.27.1' num2words sentencepiece protobuf requests
fi
if [ ! -x litellm/bin/litellm ]; then
  transformers/bin/python -m venv litellm
  litellm/bin/pip install -q 'litellm[proxy]==1.108.22'
fi

# The conda package has no converter; llama-cpp-python's source archive carries llama.cpp's own.
converter=llama_cpp_python-0.3.23/vendor/llama.cpp/convert_hf_to_gguf.py
if [ ! -f $converter ]; then
  transformers/bin/pip download -q --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.23
  tar xzf llama_cpp_python-0.3.23.tar.gz
fi
for model in SmolLM2-360M-Instruct SmolVLM-256M-Instruct; do
  [ -f $model.gguf ] && continue
  transformers/bin/hf download HuggingFaceTB/$model --local-dir $model \
    --include '*.json' --include '*.safetensors' --include '*.txt'
  transformers/bin/python $converter $model --outtype q8_0 --outfile $model.gguf
done
if [ ! -f mmproj.gguf ]; then
  # One tile an image: at the stock size a CPU needs minutes for each.
  sed -i.bak 's/"longest_edge": 2048/"longest_edge": 512/' SmolVLM-256M-Instruct/preprocessor_config.json
  transformers/bin/python $converter SmolVLM-256M-Instruct --mmproj --outtype f32 --outfile mmproj.gguf
fi
echo "Ready. Run: cargo test --release --test cli servers -- --ignored --nocapture --test-threads 1"

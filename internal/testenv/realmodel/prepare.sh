#!/bin/sh
# Puts llama.cpp and a model into the folder $1, unless they are there. The model takes a download of 3.4 GB.
set -eu
cache=$1
model=HuggingFaceTB/SmolLM2-1.7B-Instruct
mkdir -p "$cache"

if ! command -v llama-server >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Install llama.cpp, or micromamba so that this can: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$cache/llama.cpp" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [ -z "${ARCHMAX_TEST_GGUF:-}" ] && [ ! -f "$cache/smollm2.gguf" ]; then
  work=$(mktemp -d "$cache/work.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet gguf==0.19.0 huggingface_hub==2.8.0
  "$work/venv/bin/hf" download --quiet --local-dir "$work/model" "$model" config.json tokenizer.json model.safetensors
  "$work/venv/bin/python" "$(dirname "$0")/convert.py" "$work/model" "$work/whole.gguf"
  llama-quantize "$work/whole.gguf" "$work/small.gguf" Q8_0 >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
  mv "$work/small.gguf" "$cache/smollm2.gguf"
fi

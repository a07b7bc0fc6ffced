#!/bin/sh
# Puts llama.cpp and two models into the folder $1, unless they are there. The embedding model takes a download of 90 MB.
# The chat model takes 6.2 GB, of which 1.8 GB stay, and is left out if ARCHMAX_TEST_GGUF names another.
set -eu
cache=$1
mkdir -p "$cache"

if ! command -v llama-server >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Install llama.cpp, or micromamba so that this can: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$cache/llama.cpp" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi

work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT

# convert downloads the model $1, and writes it to $work/whole.gguf.
convert() {
  if [ ! -d "$work/venv" ]; then
    python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet gguf==0.19.0 huggingface_hub==2.8.0
  fi
  "$work/venv/bin/hf" download --quiet --local-dir "$work/$1" "$1" --include config.json --include tokenizer.json --include 'model*.safetensors'
  "$work/venv/bin/python" "$(dirname "$0")/convert.py" "$work/$1" "$work/whole.gguf"
}

if [ ! -f "$cache/minilm.gguf" ]; then
  convert sentence-transformers/all-MiniLM-L6-v2
  mv "$work/whole.gguf" "$cache/minilm.gguf"
fi

if [ -z "${ARCHMAX_TEST_GGUF:-}" ] && [ ! -f "$cache/smollm3.gguf" ]; then
  convert HuggingFaceTB/SmolLM3-3B
  llama-quantize "$work/whole.gguf" "$work/small.gguf" Q4_0 >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
  mv "$work/small.gguf" "$cache/smollm3.gguf"
fi

"""Converts the published weights of SmolLM2, or of a BERT model for embeddings, to the GGUF file that llama.cpp serves.

Usage: convert.py MODEL_FOLDER OUTPUT. It uses llama.cpp's gguf package, and spares a download of PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def tensors(path):
    """Yields each tensor of weights in a safetensors file, as float32."""
    data = np.memmap(path, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__" or name.endswith("position_ids"):
            continue
        first, last = entry["data_offsets"]
        raw = data[start + first : start + last]
        if entry["dtype"] == "BF16":
            raw = raw.view("<u2").astype("<u4") << 16
        elif entry["dtype"] != "F32":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 and F32 are converted")
        yield name, raw.view("<f4").reshape(entry["shape"])


def interleave(weights, heads):
    """Hugging Face keeps the two halves of a head's rotary pairs apart, and llama.cpp side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_llama(writer, config, tokenizer, weights_file):
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer.add_head_count_kv(key_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(weights_file):
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, heads)
        elif name.endswith("k_proj.weight"):
            weights = interleave(weights, key_heads)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights if weights.ndim == 1 else weights.astype(np.float16))


def add_bert(writer, config, tokenizer, weights_file):
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("bert")
    # WordPiece marks the pieces that continue a word, and llama.cpp those that start one.
    writer.add_token_list([token if token in special else token[2:] if token.startswith("##") else "\u2581" + token for token in tokens])
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights in tensors(weights_file):
        if not name.startswith("pooler."):
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight", ".bias"]), np.array(weights))


def convert(folder, output):
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(output, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    add_model = {"llama": add_llama, "bert": add_bert}[config["model_type"]]
    add_model(writer, config, json.loads((folder / "tokenizer.json").read_text(encoding="utf-8")), folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), sys.argv[2])

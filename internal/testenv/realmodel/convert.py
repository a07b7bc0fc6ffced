"""Converts the published weights of SmolLM3, or of a BERT model for embeddings, to a GGUF file for llama.cpp.

Usage: convert.py MODEL_FOLDER OUTPUT. It uses llama.cpp's gguf package, and spares a download of PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Document = dict[str, Any]
Weights = NDArray[np.float32]


def tensors(folder: Path) -> Iterator[tuple[str, Weights]]:
    """Yields each tensor of weights in a folder's safetensors files, as float32."""
    for path in sorted(folder.glob("*.safetensors")):
        data = np.memmap(path, mode="r")
        start = 8 + int(data[:8].view("<u8")[0])
        for name, entry in json.loads(data[8:start].tobytes()).items():
            if name == "__metadata__" or name.endswith("position_ids"):
                continue
            first, last = entry["data_offsets"]
            raw = data[start + first : start + last]
            if entry["dtype"] == "BF16":
                yield name, (raw.view("<u2").astype("<u4") << 16).view(np.float32).reshape(entry["shape"])
            elif entry["dtype"] == "F32":
                yield name, np.array(raw).view(np.float32).reshape(entry["shape"])
            else:
                sys.exit(f"{name} is {entry['dtype']}, and only BF16 and F32 are converted")


def gguf_name(names: gguf.TensorNameMap, name: str) -> str:
    """Gives llama.cpp's name for a tensor."""
    return names.get_name(name, try_suffixes=[".weight", ".bias"]) or sys.exit(f"llama.cpp does not know {name}")


def interleave(weights: Weights, heads: int) -> Weights:
    """Hugging Face keeps the two halves of a head's rotary pairs apart, and llama.cpp side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_smollm3_tokenizer(writer: gguf.GGUFWriter, config: Document, tokenizer: Document) -> None:
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    # llama.cpp hides control tokens from the answer. Tags such as <tool_call> must stay in it, to be parsed.
    types = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_smollm3(writer: gguf.GGUFWriter, config: Document, tokenizer: Document, folder: Path) -> None:
    # The file has no field for the layers without rotary positions: llama.cpp takes every fourth to be one.
    if config["no_rope_layers"] != [1, 1, 1, 0] * (config["num_hidden_layers"] // 4):
        sys.exit("llama.cpp expects every fourth layer, and no other, to be without rotary positions")
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer.add_head_count_kv(key_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_smollm3_tokenizer(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for name, weights in tensors(folder):
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, heads)
        elif name.endswith("k_proj.weight"):
            weights = interleave(weights, key_heads)
        writer.add_tensor(gguf_name(names, name), weights if weights.ndim == 1 else weights.astype(np.float16))


def add_bert(writer: gguf.GGUFWriter, config: Document, tokenizer: Document, folder: Path) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("bert")
    # WordPiece marks the pieces that continue a word, and llama.cpp those that start one.
    writer.add_token_list([t if t in special else t[2:] if t.startswith("##") else "\u2581" + t for t in tokens])
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights in tensors(folder):
        if not name.startswith("pooler."):
            writer.add_tensor(gguf_name(names, name), weights)


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(output, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    add_model = {"smollm3": add_smollm3, "bert": add_bert}[config["model_type"]]
    add_model(writer, config, json.loads((folder / "tokenizer.json").read_text(encoding="utf-8")), folder)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))

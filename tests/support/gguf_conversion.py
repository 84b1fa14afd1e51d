"""Converts the bfloat16 safetensors of a Llama-like model to a quantized GGUF file."""

import json
from itertools import chain
from pathlib import Path


def convert_to_gguf(
    source: Path, target: Path, *, pre_tokenizer: str, quantization: str, chat_template: str
) -> None:
    """`quantization` is a name such as "Q4_0". The token embeddings always use Q8_0."""
    import gguf

    config = json.loads((source / "config.json").read_bytes())
    architecture = gguf.MODEL_ARCH[config["model_type"].upper()]
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_eos_token_id, "eos_token_id"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_vocab_size, "vocab_size"),
    ):
        add(config[key])
    # Temperature 0, stored in the file, makes replies deterministic.
    writer.add_sampling_temp(0.0)
    _add_tokenizer(writer, json.loads((source / "tokenizer.json").read_bytes()))
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_chat_template(chat_template)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    shards = sorted(source.glob("*.safetensors"))
    for name, weights in chain.from_iterable(map(_read_tensors, shards)):
        if head_count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where the original pairs a head's two halves.
            split_heads = weights.reshape(head_count, 2, -1, weights.shape[-1])
            weights = split_heads.swapaxes(1, 2).reshape(weights.shape)
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(new_name, weights)
        else:
            is_embedding = new_name.startswith("token_embd")
            data_type = gguf.GGMLQuantizationType["Q8_0" if is_embedding else quantization]
            writer.add_tensor(new_name, gguf.quantize(weights, data_type), raw_dtype=data_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer) -> None:
    from gguf import TokenType

    token_ids, token_types = dict(tokenizer["model"]["vocab"]), {}
    for added in tokenizer["added_tokens"]:
        token_ids[added["content"]] = added["id"]
        token_types[added["content"]] = (
            TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        )
    tokens = sorted(token_ids, key=token_ids.__getitem__)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types([token_types.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)


def _read_tensors(path: Path):
    """Yield each tensor as float32. NumPy has no bfloat16, which is a float32's upper 16 bits."""
    import numpy

    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_offset = file.tell()
    index.pop("__metadata__", None)
    for name, tensor in index.items():
        start_offset, end_offset = tensor["data_offsets"]
        bfloat16_bits = numpy.fromfile(
            path, "<u2", (end_offset - start_offset) // 2, offset=data_offset + start_offset
        )
        yield name, (bfloat16_bits.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])

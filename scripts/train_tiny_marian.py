"""Trains the tiny Turkish-to-English model that the tests of the `marian` translator run.

It is saved in the layout of the published `Xenova/opus-mt-*` repositories, beside what
transformers' own Marian code makes of some queries. This needs an environment of its own:

    pip install torch transformers sentencepiece onnx onnxruntime
    python scripts/train_tiny_marian.py
"""

import io
import json
import random
import tempfile
from pathlib import Path

import sentencepiece
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

FOLDER = Path(__file__).resolve().parent.parent / "tests/plugins/translators/tiny-marian/tr-en"
STEPS = 1200

TOOLS = ("python", "linux", "docker", "git", "java")
THINGS = {
    "dosya": "file",
    "liste": "list",
    "sözlük": "dictionary",
    "klasör": "folder",
    "kullanıcı": "user",
    "bağlantı": "connection",
}
ACTIONS = {
    "okunur": "read",
    "silinir": "delete",
    "sıralanır": "sort",
    "oluşturulur": "create",
    "kopyalanır": "copy",
}
SUBJECTS = {
    "fotosentez": "photosynthesis",
    "enflasyon": "inflation",
    "yerçekimi": "gravity",
    "yapay zeka": "artificial intelligence",
    "kara delik": "a black hole",
}
CHECKED = (
    "python ile dosya nasıl okunur",
    "python ile liste nasıl sıralanır",
    "docker ile bağlantı nasıl oluşturulur",
    "git ile klasör nasıl silinir",
    "kullanıcı nasıl kopyalanır",
    "kara delik nedir",
    "yerçekimi nedir",
    "  yapay   zeka nedir ",
    "fotosentez nedir 猫",
    "ｊａｖａ ile sözlük nasıl okunur",
)


def sentence_pairs():
    pairs = [(f"{subject} nedir", f"what is {english}") for subject, english in SUBJECTS.items()]
    pairs *= 6
    for thing, noun in THINGS.items():
        for action, verb in ACTIONS.items():
            turkish, english = f"{thing} nasıl {action}", f"how to {verb} a {noun}"
            pairs.append((turkish, english))
            pairs += [(f"{tool} ile {turkish}", f"{english} in {tool}") for tool in TOOLS]
    return pairs


def make_tokenizer(pairs):
    """As in the published models, ids come from one shared file, not from either side's pieces."""
    pieces = set()
    for name, sentences in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            vocab_size=70,
            hard_vocab_limit=False,
            character_coverage=1.0,
            # The usual rule embeds a table larger than the rest of the model.
            normalization_rule_name="identity",
            minloglevel=2,
        )
        (FOLDER / f"{name}.spm").write_bytes(model.getvalue())
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        pieces.update(map(processor.id_to_piece, range(3, processor.get_piece_size())))
    ordered = ["</s>", "<unk>", *sorted(pieces), "<pad>"]
    write_json(FOLDER / "vocab.json", {piece: number for number, piece in enumerate(ordered)})
    return MarianTokenizer(*(str(FOLDER / f) for f in ("source.spm", "target.spm", "vocab.json")))


def train(tokenizer, pairs):
    sizes = {"layers": 1, "attention_heads": 4, "ffn_dim": 96}
    config = MarianConfig(
        vocab_size=tokenizer.vocab_size,
        d_model=48,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=128,
        dropout=0.05,
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        forced_eos_token_id=tokenizer.eos_token_id,
        attn_implementation="eager",
    )
    model = MarianMTModel(config).train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for _ in range(STEPS):
        sources, targets = zip(*random.sample(pairs, 24), strict=True)
        batch = tokenizer(
            list(sources), text_target=list(targets), padding=True, return_tensors="pt"
        )
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        optimiser.zero_grad()
        model(**batch).loss.backward()
        optimiser.step()
    return model.eval()


class Encoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.encoder = model.get_encoder()

    def forward(self, input_ids, attention_mask):
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]


class Decoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, encoder_attention_mask, input_ids, encoder_hidden_states):
        return self.model(
            attention_mask=encoder_attention_mask,
            decoder_input_ids=input_ids,
            encoder_outputs=(encoder_hidden_states,),
            use_cache=False,
        ).logits


def export(module, name, inputs, output):
    axes = {key: {0: "batch", 1: f"{key}_length"} for key in (*inputs, output)}
    with tempfile.TemporaryDirectory() as scratch:
        exact = Path(scratch, "model.onnx")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            exact,
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        quantised = FOLDER / f"onnx/{name}_model_quantized.onnx"
        quantize_dynamic(exact, quantised, weight_type=QuantType.QInt8, reduce_range=True)


def expectation(model, tokenizer, text):
    source = tokenizer(text, return_tensors="pt")
    (target,) = model.generate(
        **source, num_beams=1, max_new_tokens=60, bad_words_ids=[[tokenizer.pad_token_id]]
    )
    return {
        "text": text,
        "source_ids": source["input_ids"][0].tolist(),
        "target_ids": target[1:].tolist(),
        "translation": tokenizer.decode(target, skip_special_tokens=True),
    }


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def main():
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    (FOLDER / "onnx").mkdir(parents=True, exist_ok=True)
    pairs = sentence_pairs()
    tokenizer = make_tokenizer(pairs)
    model = train(tokenizer, pairs)
    model.config.save_pretrained(FOLDER)
    expected = [expectation(model, tokenizer, text) for text in CHECKED]
    write_json(FOLDER.parent / "expected.json", expected)

    source = dict(tokenizer(CHECKED[0], return_tensors="pt"))
    export(Encoder(model), "encoder", source, "last_hidden_state")
    inputs = {
        "encoder_attention_mask": source["attention_mask"],
        "input_ids": torch.tensor([[tokenizer.pad_token_id, 2, 3]]),
        "encoder_hidden_states": Encoder(model)(**source).detach(),
    }
    export(Decoder(model), "decoder", inputs, "logits")
    for each in expected:
        print(f"{each['text']} -> {each['translation']}")


if __name__ == "__main__":
    main()

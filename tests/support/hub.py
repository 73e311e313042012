"""A model hub on loopback, and tiny untrained models for it to serve."""

import hashlib
import json
import threading

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.support.site import Reply, Site

COMMIT = "0" * 40
WORDS = ("[PAD]", "[UNK]", "tide", "tables", "for", "the", "harbour")
WIDTH = 16


def tiny_weights(*, classifier=False):
    layer = "encoder.layer.0"
    tables = {"word": len(WORDS), "position": 32, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in tables.items()}
    dense = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
    dense += [f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")]
    heights = dict.fromkeys(dense, WIDTH)
    heights |= {"pooler.dense": WIDTH, "classifier": 1} if classifier else {}
    for name, height in heights.items():
        shapes |= {f"{name}.weight": (height, WIDTH), f"{name}.bias": (height,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    return {
        name: np.random.default_rng(list(name.encode())).normal(0, 0.4, shape).astype("<f4")
        for name, shape in shapes.items()
    }


def tiny_model(*, classifier=False, bfloat16=False, weights=None):
    """The files of a one-layer BERT, by name."""
    header, data = {}, b""
    for name, values in (weights or tiny_weights(classifier=classifier)).items():
        stored = ((values.view("<u4") + 0x8000) >> 16).astype("<u2") if bfloat16 else values
        offsets = [len(data), len(data) + stored.nbytes]
        number = "BF16" if bfloat16 else "F32"
        header[name] = {"dtype": number, "shape": values.shape, "data_offsets": offsets}
        data += stored.tobytes()
    head = json.dumps(header).encode()
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "vocab_size": len(WORDS),
    }
    return {
        "model.safetensors": len(head).to_bytes(8, "little") + head + data,
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "tokenizer_config.json": b'{"model_max_length": 32, "pad_token": "[PAD]"}',
    }


def save(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


class Hub(Site):
    """Point `HF_ENDPOINT` at it. While `flowing` is clear, weights stop half way."""

    def __init__(self, *, tls=None):
        super().__init__(tls=tls)
        handler = self._server.RequestHandlerClass
        self._server.RequestHandlerClass = type("Handler", (handler,), {"do_HEAD": handler.do_GET})
        self.downloads = []
        self.flowing = threading.Event()
        self.flowing.set()

    def publish(self, name, files, commit=COMMIT):
        listing = {"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}
        for path in (name, f"{name}/revision/{commit}"):
            self.add(f"/api/models/{path}", Reply(json.dumps(listing)))
        for file, content in files.items():
            self.add(f"/{name}/resolve/{commit}/{file}", self._route(file, content, commit))

    def _route(self, file, content, commit):
        headers = {
            "X-Repo-Commit": commit,
            "ETag": hashlib.sha256(content).hexdigest(),
            "Content-Length": str(len(content)),
        }

        def body():
            self.downloads.append(file)
            yield content[: len(content) // 2]
            if file == "model.safetensors":
                self.flowing.wait(30)
            yield content[len(content) // 2 :]

        return lambda seen: Reply(body() if seen.method == "GET" else [], headers=headers)

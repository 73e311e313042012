"""Makes a large multilingual vocabulary small in memory.

`tokenizers` needs about 280 MB for one, and sentencepiece a fraction of that. So sentencepiece
splits the text, and the model's `tokenizer.json` is rewritten to only look the pieces up.
"""

import json
from collections.abc import Callable
from pathlib import Path

from local_websearch.models.layout import SPLITTER_FILE

_TRIALS = (
    "How TALL is Mount Everest? It's 8,849 m (29,032 ft).",
    "İstanbul'da  ışık\nhızı; Größe, ﬁn, Ελλάδα, Москва, القاهرة, 東京の天気",
    "buf.readUInt32BE([offset]) => x_1 🙂",
)


def lighten(folder: Path, pieces: Path) -> bool:
    """Rewrite the folder's tokenizer, if `pieces` splits text just as it does."""
    from tokenizers import Tokenizer

    path = folder / "tokenizer.json"
    description = json.loads(path.read_bytes())
    model = description["model"]
    if model.get("type") != "Unigram" or model.get("unk_id") is None:
        return False
    ids = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
    description |= {
        "normalizer": None,
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {
            "type": "WordLevel",
            "vocab": ids,
            "unk_token": model["vocab"][model["unk_id"]][0],
        },
    }
    rewritten = json.dumps(description)
    before, after = Tokenizer.from_file(str(path)), Tokenizer.from_str(rewritten)
    split = _splitter(pieces)
    if any(before.encode(text).ids != after.encode(split(text)).ids for text in _TRIALS):
        return False
    path.write_text(rewritten, encoding="utf-8")
    pieces.replace(folder / SPLITTER_FILE)
    return True


def preparation(folder: Path) -> Callable[[str], str]:
    """What to do to a text before the folder's tokenizer reads it."""
    return _splitter(folder / SPLITTER_FILE) if (folder / SPLITTER_FILE).is_file() else str


def _splitter(pieces: Path) -> Callable[[str], str]:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=pieces.read_bytes())
    return lambda text: " ".join(processor.encode(text, out_type=str))

"""Marian's tokenisation and greedy decoding, on onnxruntime."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor

from local_websearch import LimitError, NotReadyError

_LONGEST_QUERY = 64  # Tokens. Decoding without a cache takes time by the square of the length.
_WORD_START = "▁"


class MarianModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self._start: int = config["decoder_start_token_id"]
            self._ids: dict[str, int] = json.loads((folder / "vocab.json").read_bytes())
            self._end, self._unknown, self._pad = map(
                self._ids.__getitem__, ("</s>", "<unk>", "<pad>")
            )
            # The published tokenizer.json cannot be read by `tokenizers`, so this does without.
            self._splitter = SentencePieceProcessor(
                model_proto=(folder / "source.spm").read_bytes()
            )
            self._encoder = _session(folder / "onnx/encoder_model_quantized.onnx")
            self._decoder = _session(folder / "onnx/decoder_model_quantized.onnx")
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise NotReadyError(
                f"the translation model in {folder} is damaged"
                " (if it was downloaded, delete that folder to get it again)"
            ) from error
        self._pieces = {number: piece for piece, number in self._ids.items()}

    def translate(self, text: str) -> str:
        special = (self._end, self._unknown)
        pieces = (self._pieces[i] for i in self.generate(self.tokenise(text)) if i not in special)
        return "".join(pieces).replace(_WORD_START, " ").strip()

    def tokenise(self, text: str) -> list[int]:
        pieces = self._splitter.encode(text.encode(errors="replace").decode(), out_type=str)
        return [*(self._ids.get(piece, self._unknown) for piece in pieces), self._end]

    def generate(self, source: list[int]) -> list[int]:
        """Each step reads the whole target again: a query is too short for a cache to pay."""
        if len(source) > _LONGEST_QUERY:
            raise LimitError(f"only queries of up to {_LONGEST_QUERY} tokens are translated")
        ids = np.array([source], np.int64)
        mask = np.ones_like(ids)
        states = self._encoder.run(None, {"input_ids": ids, "attention_mask": mask})[0]
        encoded = {"encoder_hidden_states": states, "encoder_attention_mask": mask}
        target = [self._start]
        while len(target) < _LONGEST_QUERY + len(source) // 2:
            inputs = {"input_ids": np.array([target], np.int64), **encoded}
            logits = self._decoder.run(["logits"], inputs)[0][0, -1]
            logits[self._pad] = -np.inf
            target.append(int(logits.argmax()))
            if target[-1] == self._end:
                return target[1:]
        raise LimitError("the translation did not come to an end")


def _session(path: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

"""Makes BERT and RoBERTa models usable when they are published without an ONNX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from local_websearch import Converter, hookimpl


class Bert(Converter):
    name = "bert"

    @classmethod
    def can_convert(cls, config: dict[str, Any]) -> bool:
        return (
            config.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
        )

    @classmethod
    def convert(cls, checkpoint: Path, config: dict[str, Any], folder: Path) -> Sequence[str]:
        from local_websearch_plugins.converters import bert_graph

        bert_graph.convert(checkpoint, config, folder)
        return bert_graph.ONNX_FILE, bert_graph.WEIGHTS_FILE


@hookimpl
def register_converters() -> list[type[Converter]]:
    return [Bert]

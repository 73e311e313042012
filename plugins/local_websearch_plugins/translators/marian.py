"""Translates queries with the opus-mt models, as exported to ONNX."""

from __future__ import annotations

import asyncio
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from local_websearch import Context, Setting, Translator, hookimpl

if TYPE_CHECKING:
    from local_websearch_plugins.translators.marian_model import MarianModel

_FILES = (
    "config.json",
    "vocab.json",
    "source.spm",
    "onnx/encoder_model_quantized.onnx",
    "onnx/decoder_model_quantized.onnx",
)
_DEFAULT_MODEL = "Xenova/opus-mt-{language}-en"
_SHARED_MODELS = {"pt": "ROMANCE", "ro": "ROMANCE"}  # The hub has none of their own.
_IDLE_SECONDS = 600.0  # The host's default for its own models.


class Marian(Translator):
    name = "marian"
    settings = (
        Setting(
            name="TRANSLATION_MODEL",
            description="A hub name or a folder, in which {language} stands for a code such as tr.",
            default=_DEFAULT_MODEL,
        ),
        Setting(name="MODEL_IDLE_SECONDS", description="An unused model is unloaded after this."),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._lock = threading.Lock()
        self._unloading: threading.Timer | None = None
        self.model: MarianModel | None = None
        """One language at a time, and none when idle."""

    async def translate(self, text: str, language: str) -> str | None:
        if language == "en" or not re.fullmatch("[a-z]{2,3}", language):
            return None
        model = self.context.settings["TRANSLATION_MODEL"]
        code = _SHARED_MODELS.get(language, language) if model == _DEFAULT_MODEL else language
        folder = await self.context.models.files(model.replace("{language}", code), _FILES)
        return await asyncio.to_thread(self._translate, folder, text)

    def _translate(self, folder: Path, text: str) -> str:
        from local_websearch_plugins.translators.marian_model import MarianModel

        with self._lock:
            if self._unloading:
                self._unloading.cancel()
            try:
                if self.model is None or self.model.folder != folder:
                    self.model = None  # Not two in memory at once.
                    self.model = MarianModel(folder)
                return self.model.translate(text)
            finally:
                self._unloading = threading.Timer(self._idle_seconds(), self._unload)
                self._unloading.daemon = True
                self._unloading.start()

    def _unload(self) -> None:
        with self._lock:
            self.model = None

    def _idle_seconds(self) -> float:
        with suppress(KeyError, ValueError):  # The host reports a value that it cannot read.
            if (
                0
                < (seconds := float(self.context.settings["MODEL_IDLE_SECONDS"]))
                < threading.TIMEOUT_MAX
            ):
                return seconds
        return _IDLE_SECONDS


@hookimpl
def register_translators() -> list[type[Translator]]:
    return [Marian]

"""Converters: checkpoints of one model family to ONNX."""

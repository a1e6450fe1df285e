"""Whisper's encoder as int8 ONNX, for audio of any length up to 30 s."""

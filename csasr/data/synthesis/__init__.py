"""Synthetic speech: espeak-ng for the demo, and Kokoro for natural voices."""

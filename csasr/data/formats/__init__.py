"""Readers of corpus formats. None imports torch or Lhotse, or opens any audio."""

"""The HLG decoding graph."""

"""The Conformer-CTC network."""

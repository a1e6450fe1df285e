"""What a unified model is measured against: a recogniser for each language, and a classifier."""

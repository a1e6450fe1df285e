"""Training segments from whole calls: by aligning their transcripts, or by a model's own words."""

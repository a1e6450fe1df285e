"""Error rates for any recogniser's output."""

"""LLM-HB (He et al. 2026): a causal LM that reads speech and hotwords. It needs `csasr[llm]`."""

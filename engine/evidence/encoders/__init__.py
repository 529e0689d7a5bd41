"""Embedding models: where they come from, and the two ways of running them."""

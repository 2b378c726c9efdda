"""Prompt-based connective prediction: a masked language model names the unwritten connective."""

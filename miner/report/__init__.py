"""Mined relations to one self-contained web page. Knows nothing of the models."""

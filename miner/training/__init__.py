"""Labelled corpora, trainers, scorers and model cards."""

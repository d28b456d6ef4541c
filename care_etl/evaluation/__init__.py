"""Measures the models on labelled notes."""

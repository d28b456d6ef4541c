"""Tokens, sentences and sections."""

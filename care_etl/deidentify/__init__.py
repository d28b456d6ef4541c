"""Finds identifiers and replaces them."""

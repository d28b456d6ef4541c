"""Finds concepts and their semantic categories."""

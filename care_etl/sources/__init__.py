"""Reads notes from files and databases."""

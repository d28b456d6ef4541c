"""Immutable Parquet files, the manifests that list them, and the one commit."""

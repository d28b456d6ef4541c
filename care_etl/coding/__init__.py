"""Codes problems to ICD-10-CM."""

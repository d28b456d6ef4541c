"""Builds a patient's problem list from the mentions in their notes."""

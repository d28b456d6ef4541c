"""Decides whether the patient has each problem, and says which cue decided."""

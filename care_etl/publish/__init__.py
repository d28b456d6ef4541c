"""Turns a patient's chart into the rows that analysts see."""

"""The one tagger and the one pair classifier, their feature groups and their encoders."""

"""The published systems, each a choice of feature groups for the one tagger and the two classifiers."""

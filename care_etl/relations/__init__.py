"""Links the concepts of a sentence."""

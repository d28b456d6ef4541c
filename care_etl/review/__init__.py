"""The local web app in which a reviewer reads and corrects problem lists and notes."""

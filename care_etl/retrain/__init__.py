"""Teaches the linear layers a site's habits from its corrections."""

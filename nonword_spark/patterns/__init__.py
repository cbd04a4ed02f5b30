"""Learn, print and match the patterns of non-words."""

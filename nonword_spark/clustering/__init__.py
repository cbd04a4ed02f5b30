"""Fit, judge and apply the model that puts pages in clusters."""

"""The thesis's experiments, on any labelled crawl."""

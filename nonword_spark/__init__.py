"""Learn the non-word patterns that mark each class of page in a crawl, and cluster the pages with them."""

__version__ = "0.1.0"

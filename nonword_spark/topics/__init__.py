"""Name clusters, rank pages, and group search results by meaning."""

"""The steps of a run that pass over the whole corpus, one a file, on Spark."""

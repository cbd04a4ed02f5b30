"""Starting Spark, and running Python on its executors."""

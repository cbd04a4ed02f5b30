"""The Python API: `local` needs no Spark, and `spark` works on DataFrames."""

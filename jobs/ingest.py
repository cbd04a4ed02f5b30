"""`spark-submit jobs/ingest.py ARGS` is `nonword ingest ARGS` under the cluster's own Spark settings."""

import sys

from nonword_spark.cli import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])

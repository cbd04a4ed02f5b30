"""`spark-submit jobs/relearn.py ARGS` is `nonword relearn ARGS` under the cluster's own Spark settings."""

import sys

from nonword_spark.cli import main

if __name__ == "__main__":
    main(["relearn", *sys.argv[1:]])

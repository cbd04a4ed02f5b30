"""`spark-submit jobs/run.py ARGS` is `nonword run ARGS` under the cluster's own Spark settings."""

import sys

from nonword_spark.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])

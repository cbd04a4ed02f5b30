"""`spark-submit jobs/experiment.py ARGS` is `nonword experiment ARGS` under the cluster's own Spark settings."""

import sys

from nonword_spark.cli import main

if __name__ == "__main__":
    main(["experiment", *sys.argv[1:]])

"""`spark-submit jobs/apply.py ARGS` is `nonword apply ARGS` under the cluster's own Spark settings."""

import sys

from nonword_spark.cli import main

if __name__ == "__main__":
    main(["apply", *sys.argv[1:]])

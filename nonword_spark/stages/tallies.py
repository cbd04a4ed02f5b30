"""Count the pages and hosts of clusters, and of terms in each cluster, over the corpus. Duplicates count once."""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as f

from nonword_spark.patterns.tally import TALLIES, ClusterSizes, tally
from nonword_spark.stages.corpus import Corpus
from nonword_spark.text.counts import TermCounts

COUNTED_BY = ["cluster", "host", "copies"]


def cluster_sizes(corpus: Corpus) -> ClusterSizes:
    def pages_by_host(pages: pa.RecordBatch) -> pa.Table:
        counted = pa.table({"cluster": _counted_clusters(pages), "host": pages["host"]}).drop_null()
        return (
            counted.group_by(["cluster", "host"]).aggregate([([], "count_all")]).rename_columns({"count_all": "docs"})
        )

    tallies = corpus.scan(COUNTED_BY, pages_by_host, TALLIES.remove(TALLIES.get_field_index("term")))
    rows = sorted(_summed(tallies, "cluster").collect())
    return ClusterSizes({row.cluster: row.docs for row in rows}, {row.cluster: row.hosts for row in rows})


def term_totals(corpus: Corpus, columns: Sequence[str], terms_of: Callable[[pa.RecordBatch], TermCounts]) -> DataFrame:
    """(cluster, term, docs, hosts, all_docs), as `patterns.tally.total` gives for pages in memory."""
    tallies = corpus.scan(
        [*COUNTED_BY, *columns],
        lambda pages: tally(terms_of(pages), _counted_clusters(pages), pages["host"]),
        TALLIES,
    )
    return _summed(tallies, "cluster", "term").withColumn("all_docs", f.sum("docs").over(Window.partitionBy("term")))


def _counted_clusters(pages: pa.RecordBatch) -> pa.StringArray:
    return pc.if_else(pc.greater(pages["copies"], 0), pages["cluster"], None)


def _summed(tallies: DataFrame, *keys: str) -> DataFrame:
    return tallies.groupBy(*keys).agg(f.sum("docs").alias("docs"), f.count_distinct("host").alias("hosts"))

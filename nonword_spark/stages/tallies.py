"""Count the pages and hosts of clusters, and of terms in each cluster, over the corpus. Duplicates count once.

Telling distinct hosts needs a row for each term on each host. Those rows cross the shuffle in Arrow parcels, which
costs the JVM nothing; Spark then adds up the far fewer totals of the parcels.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as f

from nonword_spark.engine.tasks import in_chunks, slots
from nonword_spark.patterns.salience import hash_terms
from nonword_spark.patterns.tally import ClusterSizes, tally, total
from nonword_spark.stages.corpus import Corpus
from nonword_spark.text.counts import TermCounts

TermsOf = Callable[[pa.RecordBatch], TermCounts]

PARCELS = pa.schema({"bucket": pa.int32(), "tallies": pa.binary()})
ROWS_A_BUCKET = 1_000_000
# Beyond this many buckets, each term is spread over several by host, so that no common term overfills one.
BUCKETS_A_TERM_FITS = 32


def term_totals(corpus: Corpus, columns: Sequence[str], terms_of: TermsOf) -> DataFrame:
    """(cluster, term, docs, hosts, all_docs), as `patterns.tally.total` gives for pages in memory."""
    pack = partial(_parcels, terms_of, slots(corpus.spark) + corpus.nonwords // ROWS_A_BUCKET)
    parcels = corpus.fold(["cluster", "host", "copies", *columns], pack, PARCELS)
    subtotals = parcels.groupBy("bucket").applyInArrow(_subtotals, "cluster string, term string, docs long, hosts long")
    sums = (f.sum(name).alias(name) for name in ("docs", "hosts"))
    totals = subtotals.repartition("term").groupBy("cluster", "term").agg(*sums)
    return totals.withColumn("all_docs", f.sum("docs").over(Window.partitionBy("term")))


def cluster_sizes(corpus: Corpus) -> ClusterSizes:
    def one_term_on_every_page(pages: pa.RecordBatch) -> TermCounts:
        return TermCounts(pa.array([""]), sp.csr_array(np.ones((len(pages), 1), np.int32)))

    rows = sorted(term_totals(corpus, [], one_term_on_every_page).collect())
    return ClusterSizes({row.cluster: row.docs for row in rows}, {row.cluster: row.hosts for row in rows})


def _parcels(terms_of: TermsOf, buckets: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """All the rows of one term on one host go to the same bucket, so the buckets' counts of hosts add up."""
    tallies = (
        batch
        for pages in batches
        for batch in tally(terms_of(pages), _counted_clusters(pages), pages["host"]).to_batches()
    )
    for rows in in_chunks(tallies):
        spread = _drawn(rows["host"], -(-buckets // BUCKETS_A_TERM_FITS))
        bucket = (_drawn(rows["term"], buckets) + spread) % buckets
        order = np.argsort(bucket, kind="stable")
        numbers, starts = np.unique(bucket[order], return_index=True)
        yield pa.record_batch([numbers, [_packed(rows.take(own)) for own in np.split(order, starts[1:])]], PARCELS)


def _counted_clusters(pages: pa.RecordBatch) -> pa.StringArray:
    return pc.if_else(pc.greater(pages["copies"], 0), pages["cluster"], None)


def _drawn(names: pa.ChunkedArray, choices: int) -> np.ndarray:
    coded = names.combine_chunks().dictionary_encode()
    return (hash_terms(coded.dictionary) * choices).astype(np.int32)[coded.indices.to_numpy()]


def _packed(tallies: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, tallies.schema) as writer:
        writer.write_table(tallies)
    return sink.getvalue().to_pybytes()


def _subtotals(parcels: pa.Table) -> pa.Table:
    tallies = (pa.ipc.open_stream(parcel.as_buffer()).read_all() for parcel in parcels["tallies"])
    return total(pa.concat_tables(tallies)).drop_columns("all_docs")

"""Count the pages and hosts of clusters, and of terms in each cluster, over the corpus. Duplicates count once.

Spark groups and aggregates twice: by term and host, to tell distinct hosts, and then by term. The rows travel in
Arrow parcels, a bucket of keys to each, since the JVM would take longer over single rows than all the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nonword_spark.engine.tasks import PICKLED, gather, packed, slots, unpacked
from nonword_spark.patterns.salience import hash_terms
from nonword_spark.patterns.tally import TALLIES, ClusterSizes, add_totals, tally, total
from nonword_spark.stages.corpus import Corpus
from nonword_spark.text.counts import TermCounts

TermsOf = Callable[[pa.RecordBatch], TermCounts]

ROWS_AT_ONCE = 500_000
ROWS_A_BUCKET = 1_000_000
# Beyond this many buckets, each term is spread over several by host, so that no common term overfills one.
BUCKETS_A_TERM_FITS = 32


def term_totals(
    corpus: Corpus,
    columns: Sequence[str],
    terms_of: TermsOf,
    finish: Callable[[int, pa.Table], pa.Table] = lambda _, totals: totals,
    combine: Callable[[pa.Table, pa.Table], pa.Table] = lambda *tables: pa.concat_tables(tables),
) -> pa.Table:
    """(cluster, term, docs, hosts, all_docs), as `patterns.tally.total` gives for pages in memory.

    Where that is too much for the driver, `finish` gets each bucket's number and totals on the executors, and
    `combine` joins what it returns.
    """
    buckets = slots(corpus.spark) + corpus.nonwords // ROWS_A_BUCKET

    def count_hosts(parcels: pa.Table) -> pa.Table:
        subtotals = total(pa.concat_tables(unpacked(parcels)))
        return _parcelled(subtotals, _drawn(subtotals["term"], buckets))

    def add_up(parcels: pa.Table) -> pa.Table:
        return packed([(0, finish(parcels["number"][0].as_py(), add_totals(pa.concat_tables(unpacked(parcels)))))])

    tallies = corpus.fold(["cluster", "host", "copies", *columns], partial(_tallies, terms_of, buckets), PICKLED)
    subtotals = tallies.groupBy("number").applyInArrow(count_hosts, tallies.schema)
    return gather(subtotals.groupBy("number").applyInArrow(add_up, tallies.schema), buckets, combine)


def cluster_sizes(corpus: Corpus) -> ClusterSizes:
    def one_term_on_every_page(pages: pa.RecordBatch) -> TermCounts:
        return TermCounts(pa.array([""]), sp.csr_array(np.ones((len(pages), 1), np.int32)))

    rows = term_totals(corpus, [], one_term_on_every_page).sort_by("cluster").to_pylist()
    return ClusterSizes(*({row["cluster"]: row[name] for row in rows} for name in ("docs", "hosts")))


def _tallies(terms_of: TermsOf, buckets: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """All the rows of one term on one host go to the same bucket, so the buckets' counts of hosts add up."""
    for rows in _joined(tally(terms_of(pages), _counted_clusters(pages), pages["host"]) for pages in batches):
        spread = _drawn(rows["host"], -(-buckets // BUCKETS_A_TERM_FITS))
        yield _parcelled(rows, (_drawn(rows["term"], buckets) + spread) % buckets)


def _counted_clusters(pages: pa.RecordBatch) -> pa.StringArray:
    return pc.if_else(pc.greater(pages["copies"], 0), pages["cluster"], None)


def _joined(tallies: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting = TALLIES.empty_table()
    for rows in tallies:
        waiting = pa.concat_tables([waiting, rows])
        if len(waiting) >= ROWS_AT_ONCE:
            yield waiting
            waiting = TALLIES.empty_table()
    yield waiting


def _drawn(names: pa.ChunkedArray, choices: int) -> np.ndarray:
    coded = names.combine_chunks().dictionary_encode()
    return (hash_terms(coded.dictionary) * choices).astype(np.int32)[coded.indices.to_numpy()]


def _parcelled(rows: pa.Table, bucket: np.ndarray) -> pa.Table:
    """No rows make one empty parcel, so that there is always a result."""
    order, rows = np.argsort(bucket, kind="stable"), rows.combine_chunks()
    numbers, starts = np.unique(bucket[order], return_index=True)
    return packed(zip(numbers.tolist() or [0], map(rows.take, np.split(order, starts[1:])), strict=True))

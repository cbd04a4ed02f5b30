"""Stage 3: refine the model of the sample over the whole corpus."""

import io
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import PAGE_COLUMNS, Pages
from nonword_spark.clustering.refining import refined, statistics
from nonword_spark.engine.tasks import gather
from nonword_spark.stages.corpus import Corpus

SUMS = pa.schema({"sum": pa.binary()})


def refine(corpus: Corpus, model: Model, held_out: ArrayLike) -> Model:
    """One step. The sums are integers, so the order in which tasks add them changes nothing."""
    sums = corpus.fold([*PAGE_COLUMNS, "copies"], partial(_task_sum, model, held_out), SUMS)
    total = gather(sums, lambda batches: _summed(_unpacked(batches)))
    return refined(model, next(_unpacked(total.to_batches())))


def _task_sum(model: Model, held_out: ArrayLike, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    learned = (
        pages.take(np.flatnonzero((pages.copies > 0) & ~np.isin(pages.hashes, held_out)))
        for pages in map(Pages.from_batch, batches)
    )
    return _summed(statistics(model, pages) for pages in learned if len(pages))


def _summed(arrays: Iterable[np.ndarray]) -> Iterator[pa.RecordBatch]:
    if isinstance(total := sum(arrays), np.ndarray):
        packed = io.BytesIO()
        np.save(packed, total)
        yield pa.record_batch([[packed.getvalue()]], SUMS)


def _unpacked(batches: Iterable[pa.RecordBatch]) -> Iterator[np.ndarray]:
    return (np.load(io.BytesIO(value.as_py())) for batch in batches for value in batch["sum"])

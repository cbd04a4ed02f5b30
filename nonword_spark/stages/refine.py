"""Refine the model of the sample over the whole corpus."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import LEARNED_FROM, Pages
from nonword_spark.clustering.refining import refined, statistics
from nonword_spark.engine.tasks import PICKLED, gather, packed, partitions_for
from nonword_spark.stages.corpus import Corpus


def refine(corpus: Corpus, model: Model, held_out: ArrayLike) -> Model:
    """One step. The sums are integers, so the order in which tasks add them changes nothing."""
    sums = corpus.fold(LEARNED_FROM, partial(_task_sum, model, held_out), PICKLED)
    return refined(model, np.asarray(gather(sums, partitions_for(corpus.spark, len(corpus.parts)), np.add)))


def _task_sum(model: Model, held_out: ArrayLike, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    learned = (
        pages.take(np.flatnonzero((pages.copies > 0) & ~np.isin(pages.hashes, held_out)))
        for pages in map(Pages.from_batch, batches)
    )
    yield packed([(0, sum(statistics(model, pages) for pages in learned if len(pages)))])

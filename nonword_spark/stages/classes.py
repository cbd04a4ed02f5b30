"""Give every page the class that patterns are learned for."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import PAGE_COLUMNS, Pages
from nonword_spark.stages.corpus import Corpus, Layer

CLASSES = pa.schema({"cluster": pa.string()})


def write_classes(corpus: Corpus, model: Model, held_out: ArrayLike, layer: Layer) -> None:
    corpus.write_layer(layer, PAGE_COLUMNS, partial(_classes, model, held_out))


def _classes(model: Model, held_out: ArrayLike, documents: pa.RecordBatch) -> pa.Table:
    """Each page's own label, or else the model's guess. A held-out page has none."""
    pages = Pages.from_batch(documents)
    classes = pc.coalesce(pages.labels, model.assign(pages)[0])
    return pa.table([pc.if_else(np.isin(pages.hashes, held_out), None, classes)], schema=CLASSES)

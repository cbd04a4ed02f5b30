"""Give every page the class that patterns are learned for."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from nonword_spark.clustering.model import Model
from nonword_spark.clustering.pages import PAGE_COLUMNS, Pages
from nonword_spark.stages.corpus import Corpus, Layer

CLASSES = pa.schema({"cluster": pa.string()})


def write_classes(corpus: Corpus, model: Model, layer: Layer) -> None:
    corpus.write_layer(layer, PAGE_COLUMNS, partial(_classes, model))


def _classes(model: Model, documents: pa.RecordBatch) -> pa.Table:
    """Each page's own label, or else the model's guess."""
    pages = Pages.from_batch(documents)
    return pa.table([pc.coalesce(pages.labels, model.assign(pages)[0])], schema=CLASSES)

"""Settings for putting pages in clusters."""

from typing import Literal

from pydantic import Field

from nonword_spark.section import Section


class ClusteringSettings(Section):
    """How pages are put in clusters."""

    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the starts and the choice of held-out pages."""
    features: Literal["words", "nonwords", "both"] = "both"
    """The terms that describe a page."""
    sample_pages: int = Field(20_000, ge=10)
    """The most pages that the driver learns from."""
    sample_terms: int = Field(1_500_000, ge=1_000)
    """The most terms in that sample, counting each once per page."""
    vocabulary: int = Field(50_000, ge=10)
    """The most terms that a model knows."""
    passes: int = Field(1, ge=0, le=20)
    """Passes that refine the model over a corpus larger than the sample."""

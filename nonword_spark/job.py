"""What the user asks a run to learn."""

from dataclasses import dataclass, field
from typing import Self

from nonword_spark.config import Settings
from nonword_spark.errors import UsageError
from nonword_spark.labels import Labels
from nonword_spark.patterns.rules import Rules, read_rules
from nonword_spark.store.tables import Json


@dataclass(frozen=True)
class Job:
    settings: Settings
    labels: Labels | None = None
    clusters: int | None = None
    rules: Rules = field(default_factory=Rules)

    @classmethod
    def from_files(cls, settings: Settings, labels: str | None, clusters: int | None, patterns: str | None) -> Self:
        if labels and clusters:
            raise UsageError("With --labels the clusters are the labels, so --clusters cannot be given as well.")
        return cls(
            settings,
            Labels.read(labels) if labels else None,
            clusters,
            read_rules(patterns, settings.text) if patterns else Rules(),
        )

    def identity(self) -> Json:
        """All that the result depends on, beside the documents."""
        return {
            "settings": self.settings.model_dump(exclude={"crawl", "store", "experiment"}),
            "labels": self.labels and self.labels.by_key,
            "clusters": self.clusters,
            "rules": self.rules,
        }

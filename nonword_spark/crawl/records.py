"""What reading a crawl yields."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Page:
    """A captured page, free of transfer and content encodings but still in its own charset."""

    url: str
    body: bytes
    is_html: bool
    content_type: str = ""
    crawl_date: datetime | None = None
    truncated: bool = False
    label: str | None = None
    record_id: str = ""
    file: str = ""
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Skip:
    """A page or a file that was not used: one row of `skipped/`."""

    file: str
    offset: int
    url: str | None
    reason: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Ignored:
    """Records that are no pages, or that a setting filters out. They are only counted."""

    reason: str
    count: int = 1


Record = Page | Skip | Ignored

"""An archive's content as runs of bytes, each of which opens with a record."""

from collections.abc import Iterator
from dataclasses import dataclass

from nonword_spark.crawl.window import Window

PIECE = 1 << 20


@dataclass(frozen=True)
class Damage:
    """A stretch of the file from which no record can be had."""

    offset: int
    size: int
    """In stored bytes; 0 if just one record is lost."""
    detail: str
    head: bytes = b""
    """What is left of the first lost record's header."""


@dataclass(slots=True)
class Piece:
    offset: int
    """Where the member that holds the piece lies in the file."""
    data: bytes
    opens_run: bool
    damage: Damage | None = None


END = Piece(-1, b"", True)


def plain_pieces(window: Window) -> Iterator[Piece]:
    offset = 0
    while data := bytes(window.view(offset, PIECE)):
        yield Piece(0, data, False)
        offset += len(data)


class Stream:
    """A buffer over the current run. No record goes on into the next run, whatever length it claims."""

    def __init__(self, pieces: Iterator[Piece]) -> None:
        self._pieces = pieces
        self.upcoming = next(pieces, END)
        self.data = b""
        self.at = 0
        """The reading position in `data`."""
        self.origin = 0
        """The offset of `data[0]`: that of the run in the file, plus the content that came before."""
        self.member = 0
        """The offset of the member that `data` ends in."""

    def next_run(self) -> Piece:
        piece, self.upcoming = self.upcoming, next(self._pieces, END)
        self.data, self.at = piece.data, 0
        self.origin = self.member = piece.offset
        return piece

    def fill(self, size: int) -> None:
        """Buffer `size` bytes from the reading position on, or as many as the run has."""
        missing = size - len(self.data) + self.at
        if missing <= 0 or self.upcoming.opens_run:
            return
        parts: list[bytes | memoryview] = [memoryview(self.data)[self.at :]]
        while missing > 0 and not self.upcoming.opens_run:
            parts.append(self.upcoming.data)
            missing -= len(self.upcoming.data)
            self.member = self.upcoming.offset
            self.upcoming = next(self._pieces, END)
        self.origin += self.at
        self.data, self.at = b"".join(parts), 0

    def discard(self, size: int) -> int:
        """Pass over `size` bytes without holding them. Returns how many of them the run lacks."""
        while True:
            step = min(size, len(self.data) - self.at)
            self.at += step
            size -= step
            if not size or self.upcoming.opens_run:
                return size
            self.fill(1)

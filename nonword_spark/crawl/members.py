"""The members of a compressed archive: where a task may start, and where to go on after damage."""

import re
from collections.abc import Iterator
from contextlib import suppress

from nonword_spark.crawl.compression import CORRUPT, Codec
from nonword_spark.crawl.stream import PIECE, Damage, Piece
from nonword_spark.crawl.window import Window

# An offset past the end of any file.
FAR = 1 << 62
PEEK = 1 << 13
# ISA-L needs a gzip header, file name included, in one piece.
SMALLEST_FEED = 1 << 10
LARGEST_FEED = 1 << 18


class Members:
    """A file of gzip members, or of zstd or LZ4 frames. Most hold one record, some more or less."""

    def __init__(self, window: Window, codec: Codec) -> None:
        self._window, self._codec = window, codec
        self._feed = SMALLEST_FEED
        self._member_end = 0

    def pieces(self, record_start: re.Pattern[bytes], start: int, end: int) -> Iterator[Piece]:
        """The content from the first boundary in `start:end` up to the first boundary from `end` on."""
        offset = self._boundary(record_start, start, end) if start else 0
        stop = None
        while offset < FAR and self._window.view(offset, 1):
            if offset >= end and offset >= (stop := stop or self._boundary(record_start, offset, FAR)):
                return
            first, cut = True, None
            try:
                for data, whole in self._inflate(offset):
                    piece = Piece(offset, data, first and record_start.match(data) is not None)
                    if whole:
                        first = False
                        yield piece
                    else:
                        cut = piece
                if cut is None:
                    offset = self._member_end
                    continue
            except CORRUPT:
                pass
            resume = self.next_record(record_start, offset + 1)
            # What comes before a cut is sound, unless the member has run on over others.
            if cut and resume == FAR:
                if cut.data.strip():
                    yield cut
                damage = Damage(offset, 0, "the file is cut short")
            else:
                size = (self._window.end() if resume == FAR else resume) - offset
                head = self.peek(offset) if first else b""
                damage = Damage(offset, size, f"{size:,} compressed bytes are corrupt", head)
            yield Piece(offset, b"", True, damage)
            offset = resume

    def head(self, size: int) -> bytes:
        """The first bytes of the file's content, as far as they can be had."""
        head, offset = b"", 0
        with suppress(*CORRUPT):
            # Some members are empty, or hold a dictionary.
            while len(head) < PEEK:
                data, whole = next(self._inflate(offset, size))
                head += data
                if not whole:
                    break
                offset = self._member_end
        return head or self.peek(offset)

    def peek(self, offset: int) -> bytes:
        """A member's first bytes, fed in small steps so that damage further on does not take them away."""
        decompressor, head = self._codec.decompressor(), b""
        with suppress(*CORRUPT):
            for step in range(offset, offset + 2 * self._codec.longest_literal, SMALLEST_FEED // 2):
                stored = self._window.view(step, SMALLEST_FEED // 2)
                head += decompressor.decompress(stored, PEEK)
                if not stored or decompressor.eof or len(head) >= PEEK:
                    break
        return head

    def next_record(self, record_start: re.Pattern[bytes], start: int, end: int = FAR) -> int:
        """The first member in `start:end` that opens with a record, or `FAR`."""
        candidates = self._window.find_all(self._codec.magic, start, end)
        return next((offset for offset in candidates if record_start.match(self.peek(offset))), FAR)

    def _boundary(self, record_start: re.Pattern[bytes], start: int, end: int) -> int:
        """The first member in `start:end` that opens with a record and is surely part of this archive.

        An archive inside a record's payload does not compress again, so its members lie in the file as they
        are. But the outer format breaks them up with block headers of its own, so a chain of sound members
        that is longer than a block is no payload. Neighbouring tasks apply the same test, and so they meet.
        """
        while (offset := self.next_record(record_start, start, end)) < FAR:
            reach = offset
            with suppress(*CORRUPT):
                while all(whole for _, whole in self._inflate(reach)):
                    reach = self._member_end
                    if reach - offset > self._codec.longest_literal:
                        return offset
            start = reach + 1
        return FAR

    def _inflate(self, offset: int, piece: int = PIECE) -> Iterator[tuple[bytes, bool]]:
        """A member's content in pieces, each with False if the end of the file cut it short."""
        decompressor, view = self._codec.decompressor(), self._window.view
        position, feed = offset, self._feed
        while not decompressor.eof:
            parts: list[bytes] = []
            size = 0
            while size < piece and not decompressor.eof:
                stored: memoryview | bytes = b""
                if decompressor.needs_input:
                    stored = view(position, feed)
                    if not stored:
                        yield b"".join(parts), False
                        return
                    position += len(stored)
                    feed = min(4 * feed, LARGEST_FEED)
                parts.append(decompressor.decompress(stored, piece - size))
                size += len(parts[-1])
            if decompressor.eof:
                self._member_end = position - len(decompressor.unused_data or b"")
                # The library copies the input that it leaves over, so offer about what a member has needed.
                self._feed = min(SMALLEST_FEED + 3 * (self._member_end - offset), LARGEST_FEED)
            yield b"".join(parts), True

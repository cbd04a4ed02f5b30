"""Undo the transfer and content encodings of an HTTP body. The bytes decide, since headers often lie."""

import re
import zlib

import brotli

from nonword_spark.crawl.compression import CORRUPT, GZIP, ZSTD, Codec
from nonword_spark.crawl.sniffing import is_binary, is_html

MOST_LAYERS = 3
SIGNATURES = (GZIP.magic, ZSTD.magic)
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,12})[ \t]*(?:;[^\r\n]*)?(\r?)\n")
_CHUNK_END = re.compile(rb"\r?\n")
_FEED = 1 << 16


class UnusableBodyError(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        self.reason, self.detail = reason, detail


def dechunk(body: bytes) -> tuple[bytes, bool] | None:
    """The joined chunks and whether they are complete, or None if the body is not in chunks."""
    joined, at = bytearray(), 0
    while line := _CHUNK_SIZE.match(body, at):
        end = line.end() + int(line[1], 16)
        if end == line.end():
            # A text may open with a line that says 0, but then more than a trailer follows.
            return (bytes(joined), True) if at or not body[end:].strip() else None
        closing = _CHUNK_END.match(body, min(end, len(body)))
        if not closing and not at and (end + 1 < len(body) or not line[2]):
            return None
        joined += body[line.end() : end]
        if not closing:
            return bytes(joined), False
        at = closing.end()
    return (bytes(joined), False) if at else None


def decompress(body: bytes, claimed: str, limit: int) -> tuple[bytes, bool]:
    """The body without the encodings that it really has, and whether it is complete."""
    unmarked = [name for name in re.findall(r"\w+", claimed) if name in _UNMARKED]
    complete = True
    for _ in range(MOST_LAYERS):
        if body.startswith(SIGNATURES):
            body, whole = _members(body, GZIP if body.startswith(GZIP.magic) else ZSTD, limit)
        elif unmarked:
            body, whole = _if_encoded(body, unmarked.pop(), limit)
        else:
            break
        if len(body) > limit:
            raise UnusableBodyError("decoded_too_large", f"the body expands to more than {limit:,} bytes")
        complete &= whole
    return body, complete


def _members(body: bytes, codec: Codec, limit: int) -> tuple[bytes, bool]:
    decoded, at = bytearray(), 0
    while body.startswith(codec.magic, at):
        decompressor = codec.decompressor()
        while not decompressor.eof:
            if at >= len(body) or len(decoded) > limit:
                return bytes(decoded), False
            try:
                decoded += decompressor.decompress(body[at : at + _FEED], limit + 1 - len(decoded))
            except CORRUPT as error:
                raise UnusableBodyError("bad_encoding", f"the compressed body is corrupt: {error}") from None
            at = min(at + _FEED, len(body))
        at -= len(decompressor.unused_data)
    return bytes(decoded), True


def _if_encoded(body: bytes, name: str, limit: int) -> tuple[bytes, bool]:
    """Brotli and deflate have no signature, and plain text can pass for the beginning of either."""
    try:
        decoded, complete = _UNMARKED[name](body, limit + 1)
    except (brotli.error, zlib.error):
        decoded, complete = b"", False
    if complete or len(decoded) > limit:
        return decoded, complete
    if is_html(body) or not (is_binary(body) or is_html(decoded)):
        return body, True
    if not decoded:
        raise UnusableBodyError("bad_encoding", f"the body is neither text nor valid {name}")
    return decoded, False


def _brotli(body: bytes, limit: int) -> tuple[bytes, bool]:
    decompressor = brotli.Decompressor()
    decoded = bytearray(decompressor.process(body, output_buffer_limit=limit))
    # The library holds output back while it waits for the rest of a body that was cut.
    while len(decoded) < limit and not decompressor.is_finished():
        if not (more := decompressor.process(b"", output_buffer_limit=limit - len(decoded))):
            break
        decoded += more
    return bytes(decoded), decompressor.is_finished()


def _deflate(body: bytes, limit: int) -> tuple[bytes, bool]:
    # Servers send it with and without the zlib wrapper.
    wrapped = len(body) > 1 and body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    decompressor = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
    decoded = decompressor.decompress(body, limit)
    return decoded, decompressor.eof and (wrapped or len(decompressor.unused_data) <= 8)


_UNMARKED = {"br": _brotli, "deflate": _deflate}

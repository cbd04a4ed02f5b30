"""Choose a few of many overlapping candidates, by the bits that each saves."""

import heapq
from collections.abc import Sequence
from functools import lru_cache
from math import log2
from typing import NamedTuple

import numpy as np

from nonword_spark.patterns.atoms import UNBOUNDED, Atom, Shape

OPEN_LENGTH_BITS = 3.0
PLAIN_CHARACTER_BITS = 6.5


class Offer(NamedTuple):
    """What a candidate would do for the terms that it matches. Each term goes to the highest bid."""

    terms: np.ndarray
    bids: np.ndarray
    gains: np.ndarray
    cost: float


def choose(offers: Sequence[Offer], terms: int, limit: int) -> list[int]:
    """Greedily take the offer that adds most, then let go of those that later ones made redundant."""
    bids, gains = np.full(terms, -np.inf), np.zeros(terms)
    queue = [(offer.cost - offer.gains.sum(), number) for number, offer in enumerate(offers)]
    queue = [entry for entry in queue if entry[0] < 0]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < limit:
        _, number = heapq.heappop(queue)
        offer = offers[number]
        won = offer.bids > bids[offer.terms]
        loss = offer.cost - (offer.gains - gains[offer.terms])[won].sum()
        if loss >= 0:
            continue
        if queue and (loss, number) > queue[0]:
            heapq.heappush(queue, (loss, number))
            continue
        chosen.append(number)
        bids[offer.terms[won]], gains[offer.terms[won]] = offer.bids[won], offer.gains[won]
    return _prune(offers, chosen)


def _prune(offers: Sequence[Offer], chosen: list[int]) -> list[int]:
    bidders: dict[int, list[tuple[float, float, int]]] = {}
    for number in chosen:
        terms, bids, gains, _ = offers[number]
        for term, bid, gain in zip(terms.tolist(), bids.tolist(), gains.tolist(), strict=True):
            bidders.setdefault(term, []).append((bid, gain, number))
    kept = set(chosen)
    for number in chosen:
        worth = 0.0
        for term in offers[number].terms.tolist():
            live = sorted(entry for entry in bidders[term] if entry[2] in kept)
            if live[-1][2] == number:
                worth += live[-1][1] - (live[-2][1] if len(live) > 1 else 0)
        if worth <= offers[number].cost:
            kept.remove(number)
    return [number for number in chosen if number in kept]


@lru_cache(maxsize=1 << 14)
def _atom_bits(atom: Atom) -> tuple[float, float]:
    per_char = log2(len(atom.chars))
    length = OPEN_LENGTH_BITS if atom.high == UNBOUNDED else log2(atom.high - atom.low + 1)
    return length + per_char * atom.low, per_char if atom.low < atom.high else 0.0


def bits_saved(shape: Shape, lengths: np.ndarray) -> np.ndarray:
    """How much shorter it is to spell terms of these lengths once they are known to have this shape."""
    fixed, per_extra = zip(*map(_atom_bits, shape), strict=True)
    extra = lengths - sum([atom.low for atom in shape])
    return PLAIN_CHARACTER_BITS * lengths + OPEN_LENGTH_BITS - sum(fixed) - max(per_extra) * extra

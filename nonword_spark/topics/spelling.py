"""Write a phrase as the pages do."""

from collections import Counter
from collections.abc import Sequence

from nonword_spark.text.tokens import TokenSequences

MOST_LEADING_STOP_WORDS = 2
LEAD_SHARE = 0.6

Span = tuple[int, int]


def usual_spelling(tokens: TokenSequences, spans: Sequence[Span]) -> str:
    """The commonest wording of a phrase's occurrences, with capitals if any of them has it so."""
    written = Counter(tokens.phrase(start, stop) for start, stop in _with_leads(tokens, spans))
    wordings = Counter(text.lower() for text in written.elements())
    return min(
        written,
        key=lambda text: (
            -wordings[text.lower()],
            text.isupper() and written[text] * 2 <= wordings[text.lower()],
            -sum(word[:1].isupper() and len(word) > 2 for word in text.split(" ")),
            -written[text],
            text,
        ),
    )


def _with_leads(tokens: TokenSequences, spans: Sequence[Span]) -> Sequence[Span]:
    """Take in the stop words that open a proper name, as in "Six Flags" and "Out of Control"."""
    for words in range(MOST_LEADING_STOP_WORDS, 0, -1):
        leads = {(start - words, stop): _lead(tokens, start - words, start) for start, stop in spans}
        lead, count = Counter(leads.values()).most_common(1)[0]
        if lead and count >= LEAD_SHARE * len(spans):
            return [span for span in leads if leads[span] == lead]
    return spans


def _lead(tokens: TokenSequences, start: int, stop: int) -> str:
    if tokens.break_before[stop] or start < 0 or tokens.break_before[start + 1] or not tokens.is_stop[start:stop].all():
        return ""
    is_name = tokens.phrase(start, start + 1).istitle() and tokens.phrase(stop, stop + 1)[0].isupper()
    return tokens.phrase(start, stop + 1).lower() if is_name else ""

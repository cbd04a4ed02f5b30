"""Where a token starts and ends. The tokeniser and the regexes for running text share these classes."""

# Printable ASCII, the scripts that put spaces between words, hyphens, quotes, primes, currencies and
# letter-like signs. Any other character, such as white space, an em dash, an emoji or Japanese, ends a token.
INSIDE = "!-~¡-ෳႠ-ፚḀ-ῼ‐-–‘-„′″₠-⅞"

# Punctuation that belongs to a token only in its middle. A bare apostrophe (`\x27`) would end an SQL string.
OUTER = r'!"\x27-*,.:;<>?\[\]{-}¡«®»¿‘-„™'


def text_regex(regex: str) -> str:
    """A regex whose group 1 finds, in running text, the tokens that `regex` matches whole."""
    return f"(?:(?m:^)|[^{INSIDE}])[{OUTER}]*({regex})[{OUTER}]*(?:[^{INSIDE}]|$)"

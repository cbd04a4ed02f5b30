"""What each tag means for a page's text. A tag that is not named here separates blocks."""

INLINE = (
    "a abbr acronym b bdi bdo big blink cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp "
    "small span strike strong sub sup time tspan tt u var wbr"
)
# Their content is neither markup nor visible.
RAW = "iframe noembed script style"
# Their content is text, even where it looks like markup.
LITERAL = "textarea title xmp"
# Whether their content shows is decided on the parsed tree.
WRAPPERS = "noscript svg template"
# They have no end tag, or need none, so they never nest deeply.
UNNESTED = "area base br col dd dt embed frame hr img input li link meta option p param source td th tr track"

"""From a page's bytes to its title and visible text."""

from selectolax.lexbor import LexborHTMLParser

INVISIBLE = ["script", "style", "noscript", "template", "svg", "iframe", "title"]
BLOCKS = "address,article,aside,blockquote,br,button,dd,div,dl,dt,footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,nav,option,p,pre,section,td,th,tr"


def collapse(text: str) -> str:
    return "\n".join(filter(None, map(" ".join, map(str.split, text.split("\n")))))


def html_text(markup: str) -> tuple[str, str]:
    tree = LexborHTMLParser(markup)
    node = tree.css_first("title")
    title = " ".join(node.text().split()) if node else ""
    tree.strip_tags(INVISIBLE)
    for block in tree.css(BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return title, collapse(title + "\n" + tree.root.text())


def fragment_text(fragment: str) -> str:
    """The text of a piece of HTML, such as a search snippet."""
    return html_text(fragment)[1] if "<" in fragment or "&" in fragment else collapse(fragment)

"""Whether an element describes the page itself, and not a comment or another page that it lists."""

import re

from selectolax.lexbor import LexborNode

_ELSEWHERE = re.compile(
    r"(?<![a-z])(?:comments?|commentlist|related|recommended|reviews?|testimonials?|sidebar|recent|popular|trending"
    r"|menu|navbar)(?![a-z])"
)
_LEVELS = 5


def is_about_the_page(node: LexborNode) -> bool:
    element: LexborNode | None = node
    for _ in range(_LEVELS):
        if element is None or (tag := element.tag) in ("body", "main"):
            break
        attributes = element.attributes
        if tag in ("nav", "aside") or _ELSEWHERE.search(f"{attributes.get('class')} {attributes.get('id')}".lower()):
            return False
        if tag == "article":
            break
        element = element.parent
    return True

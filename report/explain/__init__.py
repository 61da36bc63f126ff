"""Everything known about a page or a host, and why; or why an address is missing."""

from .facts import facts_about
from .sentences import Paragraph, paragraphs

__all__ = ["Paragraph", "facts_about", "paragraphs"]

"""The model that finds a page's main text."""

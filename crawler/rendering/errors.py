"""Why a page was not rendered. Each message completes a sentence of the summary."""


class NoBrowserError(Exception):
    """No Chromium is installed, or none starts."""


class RenderError(Exception):
    """The page crashed its process, or went over a limit."""

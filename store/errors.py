"""The one exception whose message is meant for users."""


class UserError(Exception):
    """Says what was found, where, what was expected and what to do next. Shown without a traceback."""

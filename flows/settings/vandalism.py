"""[vandalism]"""

from .section import Section


class VandalismSettings(Section):
    pass

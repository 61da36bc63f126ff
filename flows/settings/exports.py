"""[exports]"""

from .section import Section


class ExportSettings(Section):
    pass

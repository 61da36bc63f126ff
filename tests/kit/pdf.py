"""Writes small PDF files by hand, so that a test controls where each line is drawn, and in which order."""

from typing import NamedTuple

FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
PASSWORD = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<00> <00>]"


class Line(NamedTuple):
    """`y` is from the top of a page of 612 by 792 points."""

    text: str
    x: float
    y: float
    size: float = 10
    font: str = "plain"
    link: str = ""
    turned: bool = False


def lines(texts, x=72, y=200, **style):
    return [Line(text, x, y + 12 * number, **style) for number, text in enumerate(texts)]


def pdf(*pages, trailer="", **properties):
    """A page is a list of `Line`s, or the text of a content stream."""
    fonts = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding /WinAnsiEncoding >>"
        for name, font in FONTS.items()
    )
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 612 792] "
        f"/Resources << /Font << {fonts} >> >> >>",
        "<< "
        + " ".join(f"/{name} <FEFF{value.encode('utf-16-be').hex()}>" for name, value in properties.items())
        + " >>",
    ]
    for page in pages:
        content = page if isinstance(page, str) else "\n".join(map(_drawn, page))
        links = "" if isinstance(page, str) else "".join(_annotation(line) for line in page if line.link)
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R /Annots [{links}] >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode()


def _drawn(line):
    matrix = f"{'0 1 -1 0' if line.turned else '1 0 0 1'} {line.x} {792 - line.y}"
    return f"BT /{line.font} {line.size} Tf {matrix} Tm <{line.text.encode('cp1252').hex()}> Tj ET"


def _annotation(line):
    box = f"{line.x} {790 - line.y} {line.x + line.size * len(line.text) * 0.6} {792 - line.y + line.size}"
    return f"<< /Subtype /Link /Rect [{box}] /A << /S /URI /URI ({line.link}) >> >>"

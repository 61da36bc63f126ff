"""PDFs through the installed command, against the same manuals in HTML, beside pdfminer.six and PDFium alone.

python benchmarks/pdf_text.py /usr/share/R/doc/manual    # from Debian's r-doc-pdf and r-doc-html
"""

import io
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import pypdfium2
from archives import write_responses
from harness import new_project, query, run
from pdfminer.high_level import extract_text
from selectolax.lexbor import LexborHTMLParser

from crawl_classify.features.documents.pdf import pdf_to_html


def f1(text, truth, length):
    """Of the runs of this many words. Longer runs also measure the order."""
    found, wanted = (
        Counter(zip(*(words[start:] for start in range(length)), strict=False))
        for words in (re.findall(r"\w+", side.lower()) for side in (text, truth))
    )
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def pdfium_alone(body):
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)).replace("\ufffe", "")


def through_the_command(bodies):
    with new_project() as project:
        urls = {path: f"http://{path.stem.lower()}.example/{path.name}" for path in bodies}
        manuals = ((urls[path], "application/pdf", body) for path, body in bodies.items())
        run(project, "--warc", write_responses(project / "manuals.warc", manuals))
        rows = query(project, "SELECT parse_filename(url), title, main_text FROM pages ORDER BY url")
    print("Titles:", "; ".join(title for _, title, _ in rows))
    return {name: text for name, _, text in rows}


def main(folder):
    bodies = {path: path.read_bytes() for path in sorted(folder.glob("*.pdf")) if path.with_suffix(".html").exists()}
    ours, pages = through_the_command(bodies), sum(len(pypdfium2.PdfDocument(body)) for body in bodies.values())
    truths = {}
    for path in bodies:
        tree = LexborHTMLParser(path.with_suffix(".html").read_text())
        for navigation in tree.css("div.header, div.nav-panel, ul.section-toc, ul.mini-toc"):
            navigation.decompose()
        truths[path] = tree.body.text()
    print(f"{len(bodies)} manuals, {pages} pages")
    readers = {
        "crawl-classify": pdf_to_html,
        "PDFium alone": pdfium_alone,
        "pdfminer.six": lambda body: extract_text(io.BytesIO(body)),
    }
    for name, read in readers.items():
        started_at = time.process_time()
        texts = {path: read(body) for path, body in bodies.items()}
        page_ms = 1000 * (time.process_time() - started_at) / pages
        if read is pdf_to_html:
            texts = {path: ours[path.name] for path in bodies}
        words, runs = (mean(f1(texts[path], truths[path], length) for path in bodies) for length in (1, 5))
        print(f"{name:15} F1 of words {words:.3f}, of five-word runs {runs:.3f}; {page_ms:.1f} ms a page")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

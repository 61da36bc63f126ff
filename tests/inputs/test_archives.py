import gzip

import pyarrow as pa
import pytest
from kit import page, write_warc

from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")


def record(kind, url, block, *fields, date="2027-01-01T00:00:00Z"):
    head = ["WARC/1.1", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", f"WARC-Date: {date}", *fields]
    return "\r\n".join([*head, f"Content-Length: {len(block)}", "", ""]).encode() + block + b"\r\n\r\n"


def response(body, *headers, status="200 OK"):
    return "\r\n".join([f"HTTP/1.1 {status}", "Content-Type: text/html", *headers, "", ""]).encode() + body


def test_chunks_compression_revisits_redirects_and_repeats(web, project):
    packed = gzip.compress(b"<title>packed</title>")
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    records = [
        record(
            "response",
            "<http://a.example/c>",
            response(chunked, "Transfer-Encoding: chunked", "Content-Encoding: gzip"),
        ),
        record("response", "http://a.example/", response(b"<title>late</title>"), "WARC-Payload-Digest: sha1:X"),
        record("response", "http://a.example/", response(b"<title>early</title>"), date="2020-01-01T00:00:00Z"),
        record("revisit", "http://a.example/again", response(b""), "WARC-Payload-Digest: sha1:X"),
        record("response", "http://A.example:80/old", response(b"", "Location: /", status="301 Moved")),
        record("request", "http://a.example/asked", b"GET / HTTP/1.1\r\n\r\n"),
    ]
    project.run(warc=project.write("a.warc.gz", gzip.compress(b"".join(records))))
    assert project.sql("SELECT title, hop FROM pages ORDER BY url") == [
        ("late", None),
        ("late", None),
        ("packed", None),
    ]
    assert project.mapping("SELECT url, final_url FROM fetches")["http://A.example:80/old"] == "http://a.example/"
    assert not web.log


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_an_archive_that_was_cut_short_gives_its_whole_records(project, tmp_path, name):
    whole = write_warc(tmp_path / name, {f"http://a.example/{n}": page(n) for n in range(200)}).read_bytes()
    assert "cut short" in project.run(warc=project.write(name, whole[:-100]))
    assert project.column("SELECT count(*) FROM pages") == [199]


def test_another_kind_of_file_is_refused(project):
    with pytest.raises(UserError, match="holds no WARC or ARC record"):
        project.run(warc=project.write("notes.txt", "some notes\n"))


def test_the_latest_word_on_a_page_counts_and_brotli_is_undone(project):
    packed = pa.compress(b"<title>packed</title>", "brotli", asbytes=True)
    records = [record("response", "http://a.example/br", response(packed, "Content-Encoding: br"))]
    for status in ("410 Gone", "503 Busy"):
        url = f"http://a.example/{status[:3]}"
        records += [record("response", url, response(b"", status=status))]
        records += [record("response", url, response(b"<title>old</title>"), date="2020-01-01T00:00:00Z")]
    project.run(warc=project.write("a.warc", b"".join(records)))
    assert project.mapping("SELECT url, title FROM pages") == {
        "http://a.example/br": "packed",
        "http://a.example/503": "old",
    }

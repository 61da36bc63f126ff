"""URLs and WARC files in, responses out."""

"""The `crawl-classify` command: arguments in, messages out."""

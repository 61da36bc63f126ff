"""The focused crawl: rounds in which the links most likely to be on topic are chosen."""

"""The topic model of a crawl: scorers, their blend, novelty, and the choice of pages to label."""

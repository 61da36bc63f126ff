"""What a focused crawl knows of its pages and links."""

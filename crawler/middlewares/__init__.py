"""Scrapy downloader middlewares, one for each policy. crawler/scrapy_settings.py gives their order."""

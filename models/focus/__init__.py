"""The models that steer a focused crawl."""

"""The HTML report and the review page."""

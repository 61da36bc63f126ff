"""The report as a local application that writes labels."""

"""What describes a host to a spam classifier: the 275 standard features, and signals of today's spam."""

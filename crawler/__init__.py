"""Gets pages from the web and from archives, and remembers them from night to night."""

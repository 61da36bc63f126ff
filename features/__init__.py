"""HTML, links and edits in, tables and matrices out."""

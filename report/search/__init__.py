"""Search, with filters and snippets. The ranking itself is in store/schema/search.sql."""

"""Pages that scripts build: which ones to render, and a browser with no network of its own."""

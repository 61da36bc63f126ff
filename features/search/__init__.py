"""The search index: what is read of each page, its words and stems, and its latent vector."""

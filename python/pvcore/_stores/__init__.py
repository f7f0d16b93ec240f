"""Galleries that several processes share, in a file or in PostgreSQL."""

"""Enrolled people, and the loading of files, which may hold them."""

"""Samples, pairs and their labels, checked once and held as the core takes them."""

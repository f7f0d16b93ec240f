"""Other cameras and domains, from samples without identities."""

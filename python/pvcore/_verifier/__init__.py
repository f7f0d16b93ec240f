"""`Verifier`: its arguments for the core's `fit_verifier`, and the report as text."""

"""Arrays, parameters, warnings and the process around the core. It knows nothing of pairs."""

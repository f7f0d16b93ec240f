"""The learners. Each turns its parameters into the core's options, and adopts the model."""

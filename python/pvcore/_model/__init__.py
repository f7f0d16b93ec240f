"""What every fitted model does. Only this folder reaches into an estimator's private state."""

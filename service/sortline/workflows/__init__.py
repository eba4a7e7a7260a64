"""What the service does, free of HTTP: train, tune, activate, predict."""

"""The routes that FastAPI serves. Each parses, makes one call and returns."""

"""The command line. All but `serve` is a client of the HTTP API."""

"""The command line. All but `serve` is a client of the HTTP API.

`--help` loads every module here, so each imports anything slow inside the function that needs it.
"""

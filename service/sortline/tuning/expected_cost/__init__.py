"""Fitting an expected-cost point, and the stack that it may hold."""

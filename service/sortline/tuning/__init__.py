"""Tuning rows, costs and limits in, an operating point out. No scorer is ever run here."""

"""A cascade's second step: its members, which of them vote, and the vote."""

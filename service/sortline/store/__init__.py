"""The database: SQLite by default, PostgreSQL for replicas."""

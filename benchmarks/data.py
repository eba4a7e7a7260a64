"""The public data sets: CSV files in one folder, each with its class in a `label` column."""

from sortline.tables.read import read_dataset


def public(folder, name):
    return read_dataset((folder / f"{name}.csv").read_bytes()).dataset

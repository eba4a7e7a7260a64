"""One small labelled table, and writers for the formats that it may arrive in."""

import csv
import io
import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from sortline.tables.options import ReadOptions
from sortline.tables.read import read_dataset

HEADER = ["area", "Größe", "hue", "label"]
CLASSES = ("007", "NA", "reject", "Äpfel")
_random = np.random.default_rng(0)
VALUES = np.column_stack([_random.integers(500, 90_000, 12), _random.normal(size=(12, 2)).round(9)])
ROWS = [[int(row[0]), *row[1:], CLASSES[at % 4]] for at, row in enumerate(VALUES.tolist())]


def text(rows=(HEADER, *ROWS), **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def open_document(rows):
    def cell(value):
        if isinstance(value, str):
            typed = f'office:value-type="string"><text:p>{value}</text:p>'
        else:
            typed = f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {typed}</table:table-cell>"

    lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="beans">{lines}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return output.getvalue()


def parquet(columns=None, **options):
    columns = columns or dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))
    output = io.BytesIO()
    pq.write_table(pa.table(columns), output, **options)
    return output.getvalue()


def records():
    return [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def json_lines():
    return "".join(json.dumps(record) + "\n" for record in records())


def arff():
    attributes = "".join(f"@ATTRIBUTE '{name}'\tREAL\n" for name in HEADER[:-1])
    label = f"@ATTRIBUTE label\t{{{', '.join(CLASSES)}}}\n"
    return f"% beans\n@RELATION beans\n{attributes}{label}@DATA\n{text(ROWS)}%\n"


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_dataset(data, ReadOptions(**options))


def labels(dataset):
    return [dataset.classes[at] for at in dataset.labels]


def assert_clean(dataset, features=HEADER[:-1]):
    assert dataset.features == tuple(features)
    assert dataset.classes == CLASSES
    assert labels(dataset) == [row[-1] for row in ROWS]
    np.testing.assert_array_equal(dataset.values, VALUES)

"""Telling a file's format from its content, since an upload carries no name or type."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from sortline.errors import InvalidInput
from sortline.tables.bounds import Bounds
from sortline.tables.conversion.launch import Kind, Order, convert
from sortline.tables.delimited import read_delimited
from sortline.tables.options import FileOptions
from sortline.tables.table import Table
from sortline.tables.text import open_text, peek, whole_lines

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOREIGN = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\x93NUMPY|\x89HDF|ARROW1|\x80[\x02-\x05]|MATLAB \d": "in another program's binary format",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "a web page or XML",
    rb"```": "within a Markdown code fence",
}
_JSON = re.compile(r'(\s*+(//|/\*|#).*+)*+\s*+(\[\s*([\[{\]]|$)|\{\s*["}])')
_ARFF = re.compile(r"(\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_OPENING = 2**16


def open_table(
    file: BinaryIO, wanted: Sequence[str], options: FileOptions, bounds: Bounds
) -> Table:
    """The table in any supported file. `wanted` column names help to find its sheet and header.

    The file must be seekable. Delimited text and Parquet are read a block at a time.
    """
    start = file.read(_OPENING)
    file.seek(0)
    if start.startswith(_WORKBOOKS):
        return _converted("workbook", file.read(), wanted, options, bounds)
    if options.sheet is not None:
        raise InvalidInput("`sheet` is set, but the file is not a workbook. Leave it out.")
    if re.match(rb"PAR1[\x00-\x08\x15]", start):
        from sortline.tables.parquet import read_parquet

        return read_parquet(file, bounds)
    for pattern, kind in _FOREIGN.items():
        if re.match(pattern, start):
            raise InvalidInput(
                f"The file is {kind}. Send the table itself, as CSV, TSV, Excel, Parquet or JSON."
            )
    return _open_text(file, wanted, options, bounds)


def _open_text(
    file: BinaryIO, wanted: Sequence[str], options: FileOptions, bounds: Bounds
) -> Table:
    text = open_text(file, options.encoding)
    opening = peek(text, _OPENING)
    if _JSON.match(opening) or _ARFF.match(opening):
        kind: Kind = "json" if _JSON.match(opening) else "arff"
        with text:
            table = _converted(kind, peek(text).encode(errors="replace"), wanted, options, bounds)
    else:
        table = read_delimited(whole_lines(text, bounds.line_length), wanted, options, bounds)
    if text.encoding == "Windows-1252" and not options.encoding:
        note = "Read the text as Windows-1252. If names look wrong, set `encoding`."
        return replace(table, notes=[note, *table.notes])
    return table


def _converted(
    kind: Kind, data: bytes, wanted: Sequence[str], options: FileOptions, bounds: Bounds
) -> Table:
    mark = "," if options.decimal == "comma" else "."
    order = Order(kind, len(data), list(wanted), options.sheet, mark, bounds)
    converted, notes = convert(data, order)
    chunks = whole_lines(open_text(io.BytesIO(converted), "utf-8"), bounds.line_length)
    if kind == "workbook":
        layout = FileOptions(delimiter="comma", header=options.header)
        table = read_delimited(chunks, wanted, layout, bounds)
        return replace(table, notes=notes + table.notes)
    layout = FileOptions(delimiter="comma", header=1)
    table = read_delimited(chunks, wanted, layout, bounds, first_row=0)
    return replace(table, notes=notes, decimal="point")

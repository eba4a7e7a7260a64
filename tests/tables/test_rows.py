"""Rows to predict come back in order, one for each row of the file."""

import csv
import io
import random
import tracemalloc

import numpy as np
import pytest

from sortline.errors import InvalidInput
from sortline.tables import text as text_module
from sortline.tables.rows import read_rows
from sortline.tables.write import spreadsheet_safe
from tests.tables import files


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "rows"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        files.text(delimiter=";").replace(".", ",").encode("cp1252"),
        files.parquet(),
        files.workbook(a=[files.HEADER, *files.ROWS]),
        files.json_lines(),
    ],
    ids=["CSV", "Parquet", "workbook", "JSON"],
)
def test_features_come_in_the_models_order(saved, content):
    batches = list(read_rows(saved(content), ["HUE", "area"], batch=5, carry=["Label"]))
    assert [len(batch) for batch in batches] == [5, 5, 2]
    values = np.vstack([batch.values for batch in batches])
    np.testing.assert_array_equal(values, files.VALUES[:, [2, 0]])
    assert batches[0].text == {"Label": [*files.CLASSES, "007"]}


def test_unreadable_cells_and_ragged_rows_are_nan(saved):
    path = saved("id,x,y\n01,1.5,2.5\n02,?,inf\n\n03,1,5,2\n04,1\n05,abc,3\n")
    [batch] = read_rows(path, ["x", "y"], batch=10, carry=["id"])
    nan = np.nan
    np.testing.assert_array_equal(batch.values, [[1.5, 2.5], *[[nan, nan]] * 3, [nan, 3]])
    assert batch.text == {"id": ["01", "02", "03", "04", "05"]}
    assert batch.rows.tolist() == [2, 3, 5, 6, 7]


def test_an_absent_feature_or_file_is_named(saved, tmp_path):
    with pytest.raises(InvalidInput, match=r"'areas', which the model needs.*'area'"):
        next(read_rows(saved(files.text()), ["areas"], batch=1))
    with pytest.raises(InvalidInput, match="absent"):
        next(read_rows(tmp_path / "absent", ["area"], batch=1))


@pytest.mark.parametrize("seed", range(10))
def test_chunk_ends_fall_anywhere_without_changing_a_row(saved, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(text_module, "_CHUNK", draw.randint(30, 200))
    notes = ["plain"] * 12 + ["a,b", 'a "b"', "two\nlines", "x\n1,2,3\ny", "ä"]
    rows = [[at + 0.5, draw.choice(notes)] if draw.random() < 0.95 else [] for at in range(150)]
    content = files.text([["x", "note"], [0.5, "a"], [1.5, "b"], [2.5, "c"], *rows])
    batches = list(read_rows(saved(content), ["x"], batch=7, carry=["note"]))
    found = [
        (row, [str(value), note])
        for batch in batches
        for row, [value], note in zip(batch.rows, batch.values, batch.text["note"], strict=True)
    ]
    expected = [pair for pair in enumerate(csv.reader(io.StringIO(content)), 1) if pair[1]]
    assert found == expected[1:]


def test_memory_does_not_grow_with_the_file(saved, monkeypatch):
    monkeypatch.setattr(text_module, "_CHUNK", 2**16)
    path = saved("x,note\n" + f"1.5,{'a' * 95}\n" * 60_000)
    next(read_rows(path, ["x"], batch=500))
    tracemalloc.start()
    try:
        assert sum(map(len, read_rows(path, ["x"], batch=500))) == 60_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\tx", "\rx", " =1"])
def test_formulas_are_defused(text):
    assert spreadsheet_safe(text) == "'" + text


@pytest.mark.parametrize("text", ["apple", "007", "-1", "-1.5e-3", "a=b", ""])
def test_other_text_is_unchanged(text):
    assert spreadsheet_safe(text) == text

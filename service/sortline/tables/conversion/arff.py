"""Dense ARFF, which is CSV below a list of attributes.

SciPy's reader is not used: it drops a row's surplus cells, and refuses labels that are not ASCII.
"""

import csv
import re
from collections.abc import Iterator

from sortline.errors import InvalidInput

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']+)'|"([^"]+)"|([^\s{]+))""", re.IGNORECASE)
_DOUBLE_QUOTED = re.compile(r'(^|,)\s*"')


def arff_rows(text: str) -> Iterator[list[str]]:
    """The attributes' names, and then each row, with `?` as an empty cell."""
    stripped = (line.strip() for line in text.split("\n"))
    lines = (line for line in stripped if line and not line.startswith("%"))
    names = []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append("".join(attribute.groups("")))
    if not names:
        raise InvalidInput("The ARFF file has no @attribute lines. Declare each column.")
    yield names
    for number, line in enumerate(lines, 1):
        quote = '"' if _DOUBLE_QUOTED.search(line) else "'"
        [cells] = csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True)
        if line.startswith("{") or len(cells) != len(names):
            raise InvalidInput(
                f"Row {number} of the ARFF data is sparse, or does not have {len(names)} values. "
                "Give one value for each attribute, with commas between them."
            )
        yield ["" if cell.strip() == "?" else cell for cell in cells]

"""The OpenAPI document as it is committed."""

import json
from pathlib import Path

COMMITTED = json.loads((Path(__file__).parents[2] / "openapi/openapi.json").read_text())
OPERATIONS = [
    (method, path, operation)
    for path, operations in COMMITTED["paths"].items()
    for method, operation in operations.items()
]

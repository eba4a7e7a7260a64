"""The `sortline` command."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.callback()
def main() -> None:
    """Cost-tuned classifier hierarchies and cascades for sorting lines."""


@app.command()
def serve(
    host: Annotated[str | None, typer.Option()] = None,
    port: Annotated[int | None, typer.Option()] = None,
    data_dir: Annotated[Path | None, typer.Option()] = None,
    workers: Annotated[int | None, typer.Option()] = None,
    demo: Annotated[bool | None, typer.Option("--demo")] = None,
) -> None:
    """Run the service."""
    from sortline import server
    from sortline.settings import Settings

    given = {"host": host, "port": port, "data_dir": data_dir, "workers": workers, "demo": demo}
    server.serve(Settings(**{name: value for name, value in given.items() if value is not None}))

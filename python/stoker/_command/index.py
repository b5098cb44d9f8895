"""`stoker index`, for those who have only the Python package."""

from __future__ import annotations

from stoker._library import Error
from stoker._loader import Loader


def write_manifest(shards: list[str], output: str | None = None) -> str:
    """Gives a line that says what was written."""
    options = {"shards": shards, "output": output}
    with Loader("stoker.internal.tools.command.index_script", options=options, threads=0) as loader:
        if problem := loader.attribute("problem"):
            raise Error(problem)
        return loader.attribute("summary")

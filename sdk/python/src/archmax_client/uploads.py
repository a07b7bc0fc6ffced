"""The body of a firing, which may have files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

Files = Mapping[str, Path | tuple[str, bytes]]
"""Each file is under the name of the variable that will hold its path. It is a path, or a name with the content."""


@contextmanager
def encode_firing(fields: Mapping[str, object] | None, files: Files | None) -> Iterator[dict[str, Any]]:
    """Give the options of httpx for a body of JSON, or for a form if there are files."""
    if not files:
        yield {"json": fields}
        return
    data = {name: value if isinstance(value, str) else json.dumps(value) for name, value in (fields or {}).items()}
    with ExitStack() as opened:
        # httpx streams an open file, and rewinds it for each try.
        parts = {
            variable: (file.name, opened.enter_context(file.open("rb"))) if isinstance(file, Path) else file
            for variable, file in files.items()
        }
        yield {"data": data, "files": parts}

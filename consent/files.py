"""Writing a file that holds customers' data or evidence."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from consent.errors import Refusal


@contextmanager
def new_file(path: Path, *, replacing: bool = False) -> Iterator[IO[bytes]]:
    """Only its owner can read it, it appears whole or not at all, and it replaces another only if told to."""
    if not replacing:
        _refuse_if_taken(path)
    try:
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".refund-desk-", suffix=".partial")
    except OSError as error:
        raise Refusal("unwritable", f"{path} cannot be written: {error.strerror}.") from None
    try:
        with open(descriptor, "w+b") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if not replacing:
            _refuse_if_taken(path)  # writing a backup takes minutes
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _refuse_if_taken(path: Path) -> None:
    if os.path.lexists(path):
        raise Refusal("exists", f"{path} exists already, and is left as it is. Name a new file.")

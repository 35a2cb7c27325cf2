"""Reading whole files, and writing them whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from treec.ir import TreecError, UnsupportedError
from treec.ir.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            content = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TreecError(f"{path}: cannot read: {error.strerror}") from None
    if too_large or len(content) > MAX_FILE_BYTES:
        raise UnsupportedError(f"{path}: the file is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit")
    return content


@contextmanager
def open_output(path: PathLike | None) -> Iterator[BinaryIO]:
    """A stream to standard output (`None` or `-`), or to a file that is replaced only if the block succeeds."""
    if path is None or path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if Path(path).exists() and not Path(path).is_file():  # A device or a pipe cannot be replaced.
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _replacing(Path(path).resolve()) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreecError(f"{path}: cannot write: {error.strerror}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".treec-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def write_output(path: PathLike | None, content: str | bytes) -> None:
    with open_output(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)

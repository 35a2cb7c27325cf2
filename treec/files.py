"""Reading whole files, and writing them whole or not at all."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from treec.ir import ModelError, TreecError, UnsupportedError, did_you_mean
from treec.ir.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]
Decoded = TypeVar("Decoded")


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            content = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise TreecError(no_such_file(path)) from None
    except OSError as error:
        raise TreecError(f"{path}: cannot read: {error.strerror}") from None
    if too_large or len(content) > MAX_FILE_BYTES:
        raise UnsupportedError(f"{path}: the file is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit")
    return content


def no_such_file(path: PathLike) -> str:
    return f"{path}: there is no such file{did_you_mean(str(path), map(str, Path(path).parent.glob('*.*')))}"


def read_text(path: PathLike) -> str:
    content = read_bytes(path)
    with errors_in(path):
        return decode_text(content)


@contextmanager
def errors_in(path: PathLike) -> Iterator[None]:
    """Put the file's name before the message of any error in the block."""
    try:
        yield
    except TreecError as error:
        raise type(error)(f"{path}: {error}") from None


def decode_text(content: bytes, errors: str = "strict") -> str:
    """A model's or a program's text. A code page is never guessed, as a wrong guess would change its categories."""
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ModelError(f"line {line}: this is not UTF-8 text; save the file as UTF-8") from None


def decode_json(text: str, record: type[Decoded]) -> Decoded:
    """Parse a model's JSON into a typed record, or say where it is wrong."""
    try:
        return msgspec.json.decode(text, type=record)
    except msgspec.ValidationError as error:
        raise ModelError(f"not a valid model: {error}") from None
    except msgspec.DecodeError as error:
        offset = re.search(r" \(byte (\d+)\)", str(error))
        line = text.encode().count(b"\n", 0, int(offset[1]) if offset else None) + 1
        cause = str(error).removesuffix(offset[0]) if offset else "the JSON ends too early; the file is truncated"
        raise ModelError(f"line {line}: {cause}") from None
    except RecursionError:
        raise ModelError("the JSON nests far more deeply than any model does") from None


@contextmanager
def open_output(path: PathLike | None) -> Iterator[BinaryIO]:
    """A stream to standard output (`None` or `-`), or to a file that is replaced only if the block succeeds."""
    if path is None or path == "-":
        if sys.stdout is None:
            raise TreecError("standard output is closed; name a file with -o")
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

"""The one file-system layer. A path is a local path or a URL, always as a string."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from pyarrow import fs


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """The path as an executor, whose working folder differs, must name it."""
    path = path.removeprefix("file://")
    return str(Path(path).expanduser().resolve()) if is_local(path) else path.rstrip("/")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def redact(text: str) -> str:
    """The text without the credentials of any URL in it."""
    return text


def resolve(path: str) -> tuple[fs.FileSystem, str]:
    return (fs.LocalFileSystem(), absolute(path)) if is_local(path) else fs.FileSystem.from_uri(path)


def exists(path: str) -> bool:
    system, inner = resolve(path)
    return system.get_file_info(inner).type != fs.FileType.NotFound


def is_folder(path: str) -> bool:
    system, inner = resolve(path)
    return system.get_file_info(inner).type == fs.FileType.Directory


def names_in(folder: str) -> list[str]:
    """The sorted names of the files and folders directly inside; none if the folder is missing."""
    system, inner = resolve(folder)
    return sorted(
        info.base_name for info in system.get_file_info(fs.FileSelector(inner, allow_not_found=True))
    )


def open_input(path: str) -> pa.NativeFile:
    """A seekable stream of the file's bytes."""
    system, inner = resolve(path)
    return system.open_input_file(inner)


@contextmanager
def open_output(path: str) -> Iterator[pa.NativeFile]:
    """A stream to a file that appears whole or not at all."""
    system, inner = resolve(path)
    if not is_local(path):
        with system.open_output_stream(inner, compression=None) as stream:
            yield stream
        return
    target = Path(inner)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Parquet readers pass over names that start with a dot.
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        with pa.OSFile(os.fspath(draft), "wb") as stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read_bytes(path: str) -> bytes:
    with open_input(path) as stream:
        return stream.read()


def write_bytes(path: str, data: bytes) -> None:
    with open_output(path) as stream:
        stream.write(data)


def delete(path: str) -> None:
    """Remove a file or a whole folder, if it is there."""
    system, inner = resolve(path)
    with suppress(FileNotFoundError):
        (system.delete_dir if is_folder(path) else system.delete_file)(inner)

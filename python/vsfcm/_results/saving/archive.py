"""Writes a header and named arrays to an ``.npz`` file atomically, and reads them distrustfully."""

import errno
import math
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from vsfcm._results.saving.labels import from_json, to_json

FORMAT_VERSION = 2

Arrays = dict[str, NDArray[Any]]

#: The member that holds the version. It is written first, so it also marks a truncated file.
_MARK = "vsfcm.npy"
_ZIP_SIGNATURE = b"PK\x03\x04"
_FIRST_NAME_OFFSET = 30


def write_archive(path: str | os.PathLike[str], header: dict[str, Any], arrays: Arrays) -> None:
    text = to_json({**header, "arrays": list(arrays)})
    members = {"vsfcm": np.int64(FORMAT_VERSION), "header": np.frombuffer(text, np.uint8), **arrays}
    with replacing(path) as file:
        np.savez(file, **members)  # type: ignore[arg-type]


def read_archive(path: str | os.PathLike[str]) -> tuple[int, dict[str, Any], Arrays]:
    """The format version, the header and the arrays."""
    with open(os.fspath(path), "rb") as file, _opened(file, path) as archive:
        size = os.fstat(file.fileno()).st_size
        with reporting_damage(path):
            _refuse_excess([archive.getinfo(_MARK)], size)
            # Version 1 was written in the platform's default integer.
            stored = {"version": _read(archive, "vsfcm")}
            version = int(take(stored, "version", (), np.int64, np.int32))
            if version < 1:
                raise ValueError(f"its format version is {version}")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{os.fspath(path)!r} was saved by a newer vsfcm, in format version {version}; "
                f"this one reads up to version {FORMAT_VERSION}, so upgrade vsfcm"
            )
        with reporting_damage(path):
            _refuse_excess(archive.infolist(), size)
            text = _read(archive, "header")
            header = from_json(take({"header": text}, "header", (text.size,), np.uint8).tobytes())
            return version, header, {name: _read(archive, name) for name in set(header["arrays"])}


def take(arrays: Arrays, name: str, shape: tuple[int, ...], *types: type) -> NDArray[Any]:
    values = arrays[name]
    if values.shape != shape or values.dtype not in types:
        raise ValueError(
            f"{name} is {values.dtype} of shape {values.shape}, not {types[0].__name__} of {shape}"
        )
    return values


def checked(entries: dict[str, Any], name: str, kind: Any) -> Any:
    if not isinstance(entries[name], kind):
        raise ValueError(f"{name} is {entries[name]!r:.60}")
    return entries[name]


@contextmanager
def reporting_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """zipfile, NumPy, json and pandas each have many ways to refuse nonsense; all mean the same."""
    try:
        yield
    except ImportError, MemoryError:
        raise
    except Exception as error:
        fault = f"something lacks: {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{os.fspath(path)!r} is damaged ({fault!s:.200}); restore it, or fit and save again"
        ) from error


def _opened(file: IO[bytes], path: str | os.PathLike[str]) -> zipfile.ZipFile:
    start, mark = file.read(_FIRST_NAME_OFFSET + len(_MARK)), _MARK.encode()
    could_be_ours = _ZIP_SIGNATURE.startswith(start[:4]) and mark.startswith(
        start[_FIRST_NAME_OFFSET:]
    )
    with reporting_damage(path):
        archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if archive is not None and (could_be_ours or _MARK in archive.namelist()):
        return archive
    if could_be_ours:
        raise ValueError(f"{os.fspath(path)!r} is truncated: its end is missing; copy it again")
    raise ValueError(f"{os.fspath(path)!r} is not a vsfcm file; load reads what Result.save writes")


def _refuse_excess(members: list[zipfile.ZipInfo], file_size: int) -> None:
    """Sees that the members cannot take more memory than the file takes on disk."""
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("it is compressed, which Result.save never does")
    if sum(max(member.file_size, member.compress_size) for member in members) > file_size:
        raise ValueError("its arrays claim more bytes than it has")


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as stream:
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"{name} is not in version 1.0 of the .npy format")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in "biufmM":
            raise ValueError(f"{name} holds {dtype}, not numbers")
        # Reading a member to its very end also makes zipfile test its checksum.
        if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError(f"{name} claims the shape {shape}, but has {member.file_size} bytes")
        stream.seek(0)
        values = npy.read_array(stream, allow_pickle=False)
    return values.astype(dtype.newbyteorder("="), copy=False)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file that takes the place of ``path``, or of what it links to, once it is whole."""
    target = Path(os.path.realpath(path))
    exists = target.exists()
    if exists and not target.is_file():
        raise ValueError(f"path must name a file, but {os.fspath(path)!r} is a folder or a device")
    if exists and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    # Not tempfile's, which only its owner could read.
    draft = target.with_name(f".vsfcm-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if exists:
                # Only root may keep another user's ownership; Windows has none.
                with suppress(PermissionError, AttributeError):
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename is not None:
            error.filename = os.fspath(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()

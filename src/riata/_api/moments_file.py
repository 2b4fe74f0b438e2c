"""The moments file: a NumPy .npz archive with a format version, and no pickles."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from riata._arrays.frames import Names
from riata._design import CentredMoments
from riata._runtime.outputs import PathLike, replacing

VERSION_KEY = "riata_moments_version"
VERSION = 1
ARRAYS = ("anchor", "offset", "products", "y_squares")


def write_moments(path: PathLike, moments: CentredMoments, names: Names) -> None:
    entries: dict[str, Any] = {VERSION_KEY: VERSION, "names": np.array(names or (), dtype=str)}
    entries |= {key: getattr(moments, key) for key in ("n_rows", "total_weight", *ARRAYS)}
    with replacing(path) as file:
        np.savez(file, **entries)


def read_moments(path: PathLike) -> tuple[CentredMoments, Names]:
    with Path(path).expanduser().open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            version = int(archive[VERSION_KEY]) if VERSION_KEY in archive else None
            if version == VERSION:
                return _checked(archive)
        except (
            BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            KeyError,
            TypeError,
            ValueError,
        ) as error:
            raise ValueError(
                f"{path} is truncated, damaged or not a moments file. Save the moments again."
            ) from error
    if version is None:
        raise ValueError(f"{path} is not a moments file. Make one with Moments.save.")
    raise ValueError(
        f"{path} has moments format version {version}, but this Riata reads only version "
        f"{VERSION}. Upgrade Riata."
    )


def _checked(archive: Any) -> tuple[CentredMoments, Names]:
    arrays = [archive[key].astype(np.float64, casting="equiv") for key in ARRAYS]
    moments = CentredMoments(int(archive["n_rows"]), float(archive["total_weight"]), *arrays)
    names = tuple(map(str, archive["names"]))
    width, p = moments.products.shape
    sound = (
        [array.shape for array in arrays] == [(width,), (width,), (width, p), (width - p,)]
        and 0 < p < width
        and len(names) in (0, p)
        and all(np.isfinite(array).all() for array in arrays)
        and moments.n_rows >= 0
        and 0 <= moments.total_weight < np.inf
        and (moments.n_rows > 0) == (moments.total_weight > 0)
    )
    if not sound:
        raise ValueError("Its entries do not agree with one another.")
    return moments, names or None

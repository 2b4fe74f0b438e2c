"""Naming the encoding of a text file."""

import codecs
import re
from typing import IO

from ..messages import DataError, Note, listed

_STRETCH_BYTES = 1_000_000
_MOST_ASCII_STRETCHES = 32
# Most files that are not Unicode are Western, and a few accents fit its neighbours as well. On
# small tables of place names, this lifts the Western ones read rightly from 80% to 97%,
# and costs the Central European, Baltic and Turkish ones, which fall from 99% to 75%.
_WESTERN, _WESTERN_ODDS = "cp1252", 3
# In Shift JIS, GBK and Big5, a bar may be the second byte of a character.
_BETWEEN_CELLS = re.compile(rb'[,;\t\r\n"]|(?<![\x80-\xff])\||(?<=\|)[-.0-9]+')


def find_encoding(binary: IO[bytes], name: str) -> tuple[str, tuple[Note, ...]]:
    """Name the encoding from the first stretch of the file that is not plain ASCII."""
    sample = _first_telling_stretch(binary)
    is_wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in sample[:2]
    if not is_wide and _is_utf8(sample):
        return "utf-8", ()
    import chardet

    # Its models are of prose, so it is shown each word once, and none of the numbers.
    words = [cell for cell in dict.fromkeys(_BETWEEN_CELLS.split(sample)) if not cell.isascii()]
    guesses = chardet.detect_all(
        sample if is_wide else b" ".join([*words, b""]),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    encoding = max(
        guesses, key=lambda g: g["confidence"] * (_WESTERN_ODDS if g["encoding"] == _WESTERN else 1)
    )["encoding"]
    if encoding is None:
        raise not_text(name)
    if encoding.startswith("utf"):
        return encoding, ()
    shown = listed(word.decode(encoding, "replace").strip() for word in words[:3])
    message = f"Read {name} as {encoding}, which gives {shown}. If that is wrong, pass --encoding."
    return encoding, (Note("encoding", None, message),)


def _first_telling_stretch(binary: IO[bytes]) -> bytes:
    for _ in range(_MOST_ASCII_STRETCHES):
        sample = binary.read(_STRETCH_BYTES) + binary.readline(_STRETCH_BYTES)
        if not sample or not sample.isascii() or 0 in sample[:2]:
            break
    return sample


def _is_utf8(sample: bytes) -> bool:
    """Say whether these bytes are UTF-8, though they may end in the middle of a character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < _STRETCH_BYTES)
    except UnicodeDecodeError:
        return False
    return True


def not_text(name: str) -> DataError:
    return DataError(
        f"{name} is not a table in a format or encoding that Riata can name. If it is text, pass"
        " --encoding."
    )

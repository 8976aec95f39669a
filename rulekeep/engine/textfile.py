"""Reading the files that people save, whichever editor saved them."""

from __future__ import annotations

import codecs
import re
import tomllib
from pathlib import Path

from rulekeep.errors import UsageError

_CURLY_OUTSIDE_A_STRING = re.compile(r"""(?:[^"'#“”„‘’‚]++|"(?:[^"\\]|\\.)*+"|'[^']*+')*+[“”„‘’‚]""")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(
            f"cannot read {path}: {error.strerror}; check the path and its permissions"
        ) from None


def decode(data: bytes, name: str) -> str:
    """The text with `\\n` line ends, from UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name} is not Unicode text (line {line}); save it as UTF-8") from None
    return _tidied(text)


def decode_leniently(data: bytes) -> str:
    """As `decode`, but bytes that are no text become U+FFFD."""
    return _tidied(data.decode(encoding_of(data), errors="replace"))


def _tidied(text: str) -> str:
    # Files that were joined have a mark at each seam, and DOS tools end one with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").removesuffix("\x1a")


def encoding_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in data[:2]:
        return "utf-16-le" if data[0] else "utf-16-be"
    return "utf-8-sig"


def fault_on(line: int, text: str, reported: str) -> str:
    """What a JSON or TOML parser `reported` about that line, unless the real cause is curly quotes."""
    words = "".join(text.split("\n")[line - 1 : line])
    opens = _CURLY_OUTSIDE_A_STRING.match(words)
    closes = len(re.findall(r'(?<!\\)"', words)) % 2 and re.search("[“”]", words)
    return 'it has curly quotes, where only straight ones (") will do' if opens or closes else reported


def toml_fault(error: tomllib.TOMLDecodeError, text: str) -> tuple[int, str]:
    """The line, and what is wrong with it."""
    place = _TOML_PLACE.search(str(error))
    line = int(place[1]) if place and place[1] else text.rstrip().count("\n") + 1
    return line, fault_on(line, text, _TOML_PLACE.sub("", str(error)).lower())

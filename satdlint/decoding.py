"""Decodes the bytes of source and data files."""

import codecs
import re
from contextlib import suppress

lazy import webencodings
lazy from frostwork.encoding import autodetect_encoding

from satdlint.errors import SatdlintError
from satdlint.records import NamedTuple

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)


class DecodedText(NamedTuple):
    text: str
    encoding: str


def decode_text(data: bytes, encoding: str | None = None) -> str:
    return decode_with_encoding(data, encoding).text.removeprefix("\ufeff")


def find_declared_encoding(data: bytes) -> str | None:
    """Return the encoding in an XML declaration, except UTF-16: the declaration is ASCII."""
    if not data.startswith(b"<?xml"):
        return None
    declaration = re.match(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""", data[:200])
    codec = declaration and webencodings.lookup(declaration[1].decode())
    return codec.codec_info.name if codec and not codec.name.startswith("utf-16") else None


def find_invalid_utf8_line(data: bytes) -> int | None:
    """Return the line of the first invalid UTF-8 byte, unless `data` has a byte order mark."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        if not data.startswith(_BYTE_ORDER_MARKS):
            return len(data[: error.start + 1].splitlines())
    return None


def decode_with_encoding(data: bytes, encoding: str | None = None) -> DecodedText:
    """Detect the encoding if `encoding` is None. An invalid byte becomes U+FFFD."""
    if encoding is None and data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"  # The libraries follow the WHATWG standard, which lacks it.
    if encoding is None:
        # Nearly every file is UTF-8, which is decoded without importing the libraries.
        with suppress(UnicodeDecodeError):
            return DecodedText(data.removeprefix(codecs.BOM_UTF8).decode(), "utf-8")
        # frostwork's `detect_encoding` would obey a <meta charset> in a string literal.
        text, codec = webencodings.decode(data, autodetect_encoding(data))
        return DecodedText(text, codec.codec_info.name)
    try:
        return DecodedText(data.decode(encoding, "replace"), encoding)
    except (LookupError, UnicodeError) as error:
        raise SatdlintError(f"cannot read the text as {encoding}; save it as UTF-8") from error

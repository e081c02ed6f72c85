"""Settings, from `.satdlint.toml` and from flags of the same names."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
lazy import tomllib
lazy from difflib import get_close_matches
lazy from typing import Any

from satdlint.errors import SatdlintError
from satdlint.findings import RULES, parse_version
from satdlint.records import NamedTuple

SETTINGS_FILE = ".satdlint.toml"
SETTINGS_VERSION = 1
FORMATS = ("text", "concise", "json", "github", "sarif", "gitlab", "checkstyle", "markdown")
FORMATS_WITH_RISK = ("json", "github")
"""The formats that need the risk of every file, not only of those with a warning."""
GATES = ("debt", "high-impact", "untracked", "overdue", *RULES)
LANGUAGES = (
    "java",
    "kotlin",
    "groovy",
    "scala",
    "maven",
    "javascript",
    "typescript",
    "python",
    "shell",
    "sql",
    "yaml",
    "toml",
)
RISK_SCORES = ("default", "thesis")
ROOT_ONLY_FIELDS = ("format", "baseline", "models", "deep", "risk_top", "risk_score", "no_cache")
"""The fields that apply to a whole run, which a nested settings file cannot override."""


class Settings(NamedTuple):
    format: str = "text"
    languages: tuple[str, ...] = LANGUAGES
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    ticket_pattern: str | None = None
    release: str | None = None
    min_confidence: float | None = None
    risk_top: float = 5.0
    risk_score: str = "default"
    deep: bool | None = None
    """None enables the encoder, unless `models` has a debt model and no matching encoder."""
    models: str | None = None
    baseline: str | None = None
    encoding: str | None = None
    no_cache: bool = False


def parse_settings(text: str, name: str = SETTINGS_FILE) -> dict[str, Any]:
    """Return the validated values in `text` by `Settings` field. `name` is for error messages."""
    try:
        table = tomllib.loads(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        hint = "; it holds a no-break space" if "\xa0" in text else ""
        raise SatdlintError(f"{name} is not valid TOML: {error}{hint}") from error
    version = table.pop("version", SETTINGS_VERSION)
    if version != SETTINGS_VERSION:
        raise SatdlintError(
            f"{name} has version {version!r}, and this satdlint reads version "
            f"{SETTINGS_VERSION}; correct it, or upgrade satdlint"
        )
    return validate_settings(table, f"{name}: ")


def validate_settings(values: Mapping[str, object], error_prefix: str) -> dict[str, Any]:
    """Return the validated `values` by `Settings` field. Errors start with `error_prefix`."""
    validated = {}
    for raw_key, value in values.items():
        key = raw_key.replace("_", "-")
        if key not in SETTINGS_BY_KEY:
            is_table = isinstance(value, dict)
            hint = (
                "move its keys to the top level"
                if is_table
                else suggest_choice(key, SETTINGS_BY_KEY)
            )
            raise SatdlintError(f"{error_prefix}unknown key {raw_key!r}; {hint}")
        field, parse_value = SETTINGS_BY_KEY[key]
        try:
            validated[field] = parse_value(value)
        except ValueError as error:
            raise SatdlintError(f"{error_prefix}{key}: {error}") from error
    return validated


def suggest_choice(invalid_value: str, choices: Iterable[str]) -> str:
    """Return a hint that names the choice closest to `invalid_value`, or else all `choices`."""
    names = list(choices)
    matches = [name for name in names if name.startswith(invalid_value.lower())]
    matches += get_close_matches(invalid_value.lower(), names, n=1)
    return f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(names)}"


def _parse_string(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"expected text in quotes, not {value!r}")
    return value


def _parse_optional_path(value: object) -> str | None:
    return None if _parse_string(value).strip().lower() == "none" else _parse_string(value)


def _parse_strings(value: object) -> tuple[str, ...]:
    return tuple(map(_parse_string, value if isinstance(value, list) else [value]))


def _split_commas(value: object) -> list[str]:
    return [
        word.strip() for text in _parse_strings(value) for word in text.split(",") if word.strip()
    ]


def _parse_choice(choices: tuple[str, ...], value: object) -> str:
    word = _parse_string(value).strip()
    if word.lower() not in choices:
        raise ValueError(f"unknown value {word!r}; {suggest_choice(word, choices)}")
    return word.lower()


def _parse_choices(choices: tuple[str, ...], value: object) -> tuple[str, ...]:
    # `none` lets a flag clear a list from the settings file.
    chosen = (_parse_choice((*choices, "none"), word) for word in _split_commas(value))
    return tuple(word for word in chosen if word != "none")


def _parse_languages(value: object) -> tuple[str, ...]:
    if not (words := _split_commas(value)):
        raise ValueError(f"name at least one of {', '.join(LANGUAGES)}")
    return tuple(_parse_choice(LANGUAGES, word) for word in words)


def _parse_tags(value: object) -> tuple[str, ...]:
    tags = tuple(word.removeprefix("@").removesuffix(":") for word in _split_commas(value))
    for tag in tags:
        if not re.fullmatch(r"\w+(?:[- ]\w+)*", tag):
            raise ValueError(f"{tag!r} is not a valid tag; use letters, digits, '_' and '-'")
    return tags


def _parse_number(maximum: int, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= maximum:
        raise ValueError(f"expected a number from 0 to {maximum}, not {value!r}")
    return float(value)


def _parse_boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def _parse_pattern(value: object) -> str:
    pattern = _parse_string(value)
    try:
        if re.compile(pattern).fullmatch(""):
            raise ValueError(f"{pattern!r} matches empty text")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a valid regular expression: {error}") from error
    return pattern


def _parse_release(value: object) -> str:
    if isinstance(value, float):
        # TOML would read 4.10 as 4.1.
        raise ValueError('put the version in quotes, as in "4.10"')
    version = str(value) if type(value) is int else _parse_string(value).strip()
    if parse_version(version) is None:
        raise ValueError(f"expected a version such as 4.0 or 4.1.0-SNAPSHOT, not {value!r}")
    return version


def _parse_encoding(value: object) -> str:
    name = _parse_string(value)
    try:
        b"test".decode(name, "replace")
    except (LookupError, UnicodeError) as error:
        common = ("utf-8", "utf-16", "latin-1", "cp1252", "shift_jis", "gbk", "big5", "euc-kr")
        raise ValueError(f"unknown encoding {name!r}; {suggest_choice(name, common)}") from error
    return name


SETTINGS_BY_KEY: dict[str, tuple[str, Callable[[object], object]]] = {
    "format": ("format", partial(_parse_choice, FORMATS)),
    "languages": ("languages", _parse_languages),
    "exclude": ("exclude", _parse_strings),
    "ignore": ("ignore", partial(_parse_choices, RULES)),
    "fail-on": ("fail_on", partial(_parse_choices, GATES)),
    "tags": ("tags", _parse_tags),
    "ticket-pattern": ("ticket_pattern", _parse_pattern),
    "release": ("release", _parse_release),
    "min-confidence": ("min_confidence", partial(_parse_number, 1)),
    "risk-top": ("risk_top", partial(_parse_number, 100)),
    "risk-score": ("risk_score", partial(_parse_choice, RISK_SCORES)),
    "deep": ("deep", _parse_boolean),
    "models": ("models", _parse_string),
    "baseline": ("baseline", _parse_optional_path),
    "encoding": ("encoding", _parse_encoding),
    "no-cache": ("no_cache", _parse_boolean),
}
"""Maps each flag and settings-file key to its field of `Settings` and its parser."""

"""Splits a Gradle script into blocks, and evaluates its constant expressions."""

import re
from collections.abc import Mapping
from functools import lru_cache
lazy import tomllib
lazy from typing import Any

from satdlint.conditions.builds import MAX_REFERENCE_DEPTH, MAX_VALUE_LENGTH, ProjectFiles
from satdlint.records import NamedTuple
from satdlint.syntax import get_language_for_path

STRING = r"""(?:"(?:[^"\n$]|\$\{[^{}\n]{0,100}+\}|\$){0,200}+"|'[^'\n]{0,200}+')"""

_OWNER_PREFIX = r"^(?:(?:rootProject|project|parent|ext|extra)\.)++"
_CONDITIONAL_HEADER = r"\b(?:if|when|switch|case|for|each|forEach|productFlavors)\b|->|[tT]est"
_MIN_SDK_BLOCK = r"minSdk ?\{\s*+version ?= ?release(\([^\n{}]*+)\s*+\}"
_ASSIGNMENT = r"""(?mx)
    (?:^|;) [ \t]*+ (?P<keyword>(?:(?:def|val|var|final|const|private|String|int)\ ++)++)?
    (?: (?P<name>[\w.]++) (?:\ ?:\ ?\w++)? (?:\ ?\+?=|\ by\ extra(?=\())
      | (?:\w++\.)?(?P<extra>ext|extra)(?:\[|\.set\() ["'](?P<key>[\w.-]++)["'] (?:\]\ ?=|,)
      | set\( ["'](?P<set_key>[\w.-]++)["'] ,
    ) [ \t]*+ (?P<value>\[[^\[\]]*+\]|[^\n;]*+)
"""
_MAP_ENTRY = rf"""(?<![\w.-])["']?([\w.-]++)["']?\s*+:\s*+({STRING}|[\w.]++)\s*+[,\]]"""
_CONVERSION = r"""(?x)
    (?: (?:JavaVersion\.toVersion|Integer\.\w+|JvmTarget\.fromTarget|JavaLanguageVersion\.of)?
        \((.*)\)
      | (.*) (?: \.(?:get|toInt|toInteger|toString|asInt)\(\) | \.majorVersion | \ as\ \w+ | !! )
    )
"""
_PROPERTY_ACCESS = r"""(?x)
    (?:\w+\.)* (?:(?:property|findProperty|gradleProperty|get)\(|(?:ext|extra|properties)\[)
    ["']([\w.-]+)["'] [)\]]
"""


class Block(NamedTuple):
    """The code between two braces, without comments."""

    code: str
    target: str = "self"
    """`self`, `allprojects`, `subprojects`, a project path such as `:core`, or `other`."""
    is_conditional: bool = False
    """Whether it applies only to some builds, variants or tasks."""
    name: str = ""
    """The innermost enclosing `ext`, `dependencies`, `constraints` or `buildscript`."""


@lru_cache(256)
def split_blocks(path: str, text: str) -> list[Block]:
    language = get_language_for_path(path)
    segments = language.split_segments(re.sub(r"\r\n?", "\n", text))
    # The Android plugin's block form becomes an assignment.
    code = re.sub(_MIN_SDK_BLOCK, r"minSdk = \1", " ".join(segments[::2]))
    blocks, stack, start = [], [Block("")], 0
    for token in re.finditer(rf'""".*?(?:"""|\Z)|{STRING}|([{{}}])', code, re.DOTALL):
        if token[1]:
            chunk, start = code[start : token.start()], token.end()
            blocks.append(stack[-1]._replace(code=chunk))
            if token[1] == "{":
                header = chunk.rstrip().rpartition("\n")[2].strip()[-MAX_VALUE_LENGTH:]
                stack.append(_open_block(stack[-1], header))
            elif len(stack) > 1:
                stack.pop()
    return [*blocks, Block(code[start:])]


def _open_block(parent: Block, header: str) -> Block:
    if header in ("allprojects", "subprojects"):
        return parent._replace(target=header)
    if project := re.fullmatch(r"""project ?\(["']:?([\w:.-]+)["']\)""", header):
        return parent._replace(target=f":{project[1]}")
    if re.match(r"configure ?\(", header):
        is_plain = re.fullmatch(r"configure ?\((allprojects|subprojects)\)", header)
        return parent._replace(target=is_plain[1] if is_plain else "other")
    name = header.removeprefix("project.").removeprefix("rootProject.")
    if name in ("ext", "extra.apply"):
        return parent._replace(name="ext")
    if name in ("dependencies", "constraints", "buildscript") or name.endswith("in.dependencies"):
        # The dependencies of `buildscript` are those of the build itself.
        return parent if parent.name == "buildscript" else parent._replace(name=name.split(".")[-1])
    # An `else` completes its `if`, so one of the two always applies.
    # `compileJava11Java` compiles one part of a multi-release JAR.
    is_conditional = re.search(_CONDITIONAL_HEADER, header) or re.search(r"[jJ]ava\d", header)
    return parent._replace(is_conditional=True) if is_conditional else parent


@lru_cache(4096)
def parse_variables(block: Block) -> dict[str, str]:
    """Map each local variable and extra property in `block` to its expression."""
    variables: dict[str, str] = {}
    for match in re.finditer(_ASSIGNMENT, block.code):
        name, value = match["name"] or match["key"] or match["set_key"], match["value"].strip()
        is_extra = block.name == "ext" or match["extra"] or re.match(r"(?:\w+\.)?ext\.", name)
        if not (is_extra or match["keyword"] or value.startswith("[") or "." in name):
            continue
        name = re.sub(_OWNER_PREFIX, "", name)
        if value.startswith("["):
            variables |= {f"{name}.{key}": entry for key, entry in re.findall(_MAP_ENTRY, value)}
        elif name not in re.findall(r"[\w.]+", re.sub(STRING, "", value)):
            value = value.removesuffix(")") if value.count(")") > value.count("(") else value
            variables[name] = "" if block.is_conditional else value
    return variables


class Variables:
    """Evaluates expressions over `definitions`, which map each name to an expression."""

    def __init__(self, definitions: Mapping[str, str]) -> None:
        self._definitions = definitions
        self._values: dict[str, str | None] = {}

    def evaluate_expression(self, expression: str, depth: int = 0) -> str | None:
        """Return the value, or None. An unresolved reference inside a string becomes `?`."""
        expression = expression.strip()
        if depth > 2 * MAX_REFERENCE_DEPTH or len(expression) > MAX_VALUE_LENGTH:
            return None
        if expression.isalpha():  # Most words of a `dependencies` block.
            return self._evaluate_variable(expression, depth)
        if level := re.fullmatch(r"(?:[\w.]+\.)?(?:VERSION|JVM)_([0-9_]+)", expression):
            return level[1].replace("_", ".")
        if re.fullmatch(r"[0-9.]+", expression):
            return expression
        if re.fullmatch(STRING, expression):
            return re.sub(
                r"\$\{([^{}]*)\}|\$(\w+(?:\.[a-zA-Z]\w*)*)",
                lambda name: self.evaluate_expression(name[1] or name[2] or "", depth + 1) or "?",
                expression[1:-1],
            )[:MAX_VALUE_LENGTH]
        if conversion := re.fullmatch(_CONVERSION, expression):
            return self.evaluate_expression(conversion[1] or conversion[2] or "", depth + 1)
        access = re.fullmatch(_PROPERTY_ACCESS, expression)
        name = access[1] if access else re.sub(_OWNER_PREFIX, "", expression)
        return self._evaluate_variable(name, depth)

    def _evaluate_variable(self, name: str, depth: int) -> str | None:
        if name in self._definitions and name not in self._values:
            self._values[name] = None  # The value of a circular definition.
            self._values[name] = self.evaluate_expression(self._definitions[name], depth + 1)
        return self._values.get(name)


def read_catalog(files: ProjectFiles, path: str, name: str) -> dict[str, list[str]]:
    """Map each accessor of the catalog `name`, such as `libs.guava`, to its values."""
    try:
        return _parse_catalog(files.read_text(path), name)
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        note = f"{path} gives no version, as it is not a valid version catalog: {error}."
        if note not in files.notes:  # Several builds can share a catalog.
            files.notes.append(note)
        return {}


@lru_cache(8)
def _parse_catalog(text: str, name: str) -> dict[str, list[str]]:
    catalog = tomllib.loads(text)

    def read_table(table: str) -> dict[str, Any]:
        return {re.sub("[-_]", ".", key): value for key, value in catalog.get(table, {}).items()}

    def get_version(version: Any) -> str:
        if isinstance(version, dict) and "ref" in version:
            version = catalog.get("versions", {}).get(version["ref"], "")
        if isinstance(version, dict):
            version = version.get("strictly") or version.get("require") or version.get("prefer")
        return str(version or "")

    def get_coordinates(library: Any) -> str:
        if isinstance(library, str):
            return library
        module = library.get("module") or f"{library.get('group')}:{library.get('name')}"
        return f"{module}:{get_version(library.get('version'))}"

    libraries = {alias: get_coordinates(each) for alias, each in read_table("libraries").items()}
    accessors = {f"{name}.{alias}": [coordinates] for alias, coordinates in libraries.items()}
    for alias, version in read_table("versions").items():
        accessors[f"{name}.versions.{alias}"] = [get_version(version)]
    for alias, members in read_table("bundles").items():
        keys = (re.sub("[-_]", ".", member) for member in members)
        accessors[f"{name}.bundles.{alias}"] = [libraries[key] for key in keys if key in libraries]
    return accessors

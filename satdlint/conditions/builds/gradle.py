"""Reads a Gradle module from its script, those that it applies, and those of its ancestors."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from satdlint.conditions.builds import (
    Library,
    Module,
    ProjectFiles,
    create_library,
    get_lowest_level,
)
from satdlint.conditions.builds.gradle_scripts import (
    STRING,
    Block,
    Variables,
    parse_variables,
    read_catalog,
    split_blocks,
)
from satdlint.records import NamedTuple

_MAX_APPLIED_SCRIPTS = 50
_VALUE = r"(?:\.set(?=\()|[ \t]*+=|[ \t]++(?=[\w\"'])|(?=\())[ \t]*+(?P<value>[^\n;]*+)"
_NOT_VARIABLE = r"(?<!def )(?<!val )(?<!var )(?<!ext\.)(?<![\w$\"'])"
# A toolchain selects the compiler, and not the lowest Java version that the code must run on.
_JAVA_LEVEL = (
    rf"{_NOT_VARIABLE}(?:(?:source|target)Compatibility|options\.release|jvmTarget){_VALUE}"
)
_MIN_SDK = rf"{_NOT_VARIABLE}minSdk(?:Version)?{_VALUE}"
_LEVEL_KEYWORD = r"Compatibility|options\.release|jvmTarget|minSdk"
_LEVEL_PROPERTY = r"^(?:(?:java|project)\.)?(?:source|target)Compatibility\s*(?:=|$)"
_APPLY_FROM = r"""\bapply[ (]++from ?[:=] ?(?P<call>[\w.]++\()?["'](?P<path>[^"'\n]{1,200}+)["']"""
_PLUGIN_ID = (
    r"""\b(?:id[ (]|apply[ (]++plugin ?[:=] ?)["']([\w.-]++)["'](?!\)? ++(?:version|apply))"""
)
_PLUGIN_DIRECTORIES = ("buildSrc", "build-logic", "build-logic/convention")
_CATALOG = r"""\b(\w{1,50}+)["')]{0,2} ?\{\s*+from ?\(?files\(["']([\w./-]++)["']"""
_MAP_NOTATION = rf"""(?x)
    \bgroup\ ?[:=]\ ?({STRING}) ,\s*+ name\ ?[:=]\ ?({STRING})
    (?:,\s*+ version\ ?[:=]\ ?({STRING}|[\w.]++))?
"""
_ARGUMENT = rf"({STRING}|[a-zA-Z][\w.]*+)(?: ?\+ ?([\w.]++))?"


@lru_cache(4096)
def _find_matches(pattern: str, code: str) -> Sequence[re.Match[str]]:
    """Cached, since the modules of a build share most scripts, in every revision."""
    return list(re.finditer(pattern, code))


def read_gradle_properties(files: ProjectFiles, directory: str) -> dict[str, str]:
    lines = files.read_text(posixpath.join(directory, "gradle.properties")).splitlines()
    entries = (re.fullmatch(r"([\w.-]++)\s*+[=:\s]?\s*+(.*)", line.strip()) for line in lines)
    return {entry[1]: entry[2].strip("\"'") for entry in entries if entry}


def find_script(files: ProjectFiles, directory: str, stem: str = "") -> str | None:
    """Return the script `stem` in `directory`, by default the build script."""
    stems = [stem] if stem else ["build", posixpath.basename(directory)]
    names = (f"{each}.gradle{suffix}" for each in stems if each for suffix in (".kts", ""))
    return next(filter(files.has_file, (posixpath.join(directory, name) for name in names)), None)


class _Layer(NamedTuple):
    """A script, or all the scripts that it applies."""

    definitions: dict[str, str]
    blocks: list[Block]
    """Those that can set a level or declare a library."""


def read_gradle_module(files: ProjectFiles, directory: str) -> Module:
    """Read the project in `directory`. It needs no script if an ancestor's configures it."""
    lineage = files.get_derived_value(_list_lineage, directory)
    root, script_path = lineage[-1], ""
    definitions: dict[str, str] = {}
    # A project's own script overrides the scripts that it applies, and those its ancestors'.
    layers: list[list[Block]] = []
    for ancestor in reversed(lineage):
        properties = files.get_derived_value(read_gradle_properties, ancestor)
        definitions |= {name: f'"{value}"' for name, value in properties.items()}
        if script := find_script(files, ancestor):
            script_path = script
            project_path = ":" + directory.removeprefix(root).strip("/").replace("/", ":")
            targets = ("allprojects", "self" if ancestor == directory else "subprojects")
            for layer in files.get_derived_value(_read_layers, script):
                definitions |= layer.definitions
                layers.insert(0, [b for b in layer.blocks if b.target in (*targets, project_path)])
    catalogs, catalog_definitions = files.get_derived_value(_read_catalogs, root)
    variables = Variables(definitions | catalog_definitions)
    java_level, min_sdk = (_read_level(layers, each, variables) for each in (_JAVA_LEVEL, _MIN_SDK))
    libraries: dict[str, list[Library]] = {"dependencies": [], "constraints": []}
    for block in (*blocks for blocks in layers):
        if block.name in libraries:
            libraries[block.name] += _iter_libraries(block.code, variables, catalogs)
    constraints = {each[:2]: each for each in libraries["constraints"]}
    declared = [
        each if each.version else constraints.get(each[:2], each)
        for each in libraries["dependencies"]
    ]
    return Module(script_path, java_level, min_sdk, declared)


def _list_lineage(files: ProjectFiles, directory: str) -> list[str]:
    """Return `directory` and its ancestors, up to the root of the Gradle build."""
    parent, name = posixpath.split(directory)
    if name in ("", "buildSrc") or find_script(files, directory, "settings"):
        return [directory]
    return [directory, *files.get_derived_value(_list_lineage, parent)]


def _read_layers(files: ProjectFiles, script: str) -> list[_Layer]:
    """Return the layer of the scripts that `script` applies, and then its own."""
    own = split_blocks(script, files.read_text(script))
    applied: list[Block] = []
    pending = list(own)
    visited: set[tuple[str, str]] = set()
    while pending and len(visited) < _MAX_APPLIED_SCRIPTS:
        caller = pending.pop()
        for path in _iter_applied_scripts(files, caller.code, posixpath.dirname(script)):
            if (path, caller.target) not in visited:
                visited.add((path, caller.target))
                blocks = split_blocks(path, files.read_text(path))
                if caller.target != "self" or caller.is_conditional:
                    blocks = [
                        block._replace(
                            target=caller.target if block.target == "self" else block.target,
                            is_conditional=block.is_conditional or caller.is_conditional,
                        )
                        for block in blocks
                    ]
                applied[:0] = blocks
                pending += blocks
    return [
        _Layer(
            {**parse_variables(block) for block in blocks},
            [b for b in blocks if b.name or _find_matches(_LEVEL_KEYWORD, b.code)],
        )
        for blocks in (applied, own)
    ]


def _iter_applied_scripts(files: ProjectFiles, code: str, directory: str) -> Iterator[str]:
    """Yield the scripts of `apply from`, and the precompiled script plugins, in `code`."""
    if "apply" not in code and "id" not in code:
        return
    root = files.get_derived_value(_list_lineage, directory)[-1]
    for match in _find_matches(_APPLY_FROM, code):
        path, count = re.subn(r"^\$\{?(?:project\.)?root[\w.]*\}?/", "", match["path"])
        base = root if count or "rootProject" in (match["call"] or "") else directory
        yield posixpath.normpath(posixpath.join(base, path))
    for plugin in _find_matches(_PLUGIN_ID, code)[:_MAX_APPLIED_SCRIPTS]:
        yield from files.get_derived_value(_find_plugin_scripts, posixpath.join(root, plugin[1]))


def _find_plugin_scripts(files: ProjectFiles, plugin_path: str) -> list[str]:
    """`plugin_path` is the plugin's id, below the root of the build."""
    root, plugin = posixpath.split(plugin_path)
    scripts = (
        find_script(files, posixpath.join(root, name, "src/main", language), plugin)
        for name in _PLUGIN_DIRECTORIES
        for language in ("kotlin", "groovy")
    )
    return list(filter(None, scripts))


def _read_catalogs(files: ProjectFiles, root: str) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the values of each catalog accessor, and an expression for each that has one value."""
    settings = find_script(files, root, "settings")
    settings_text = files.read_text(settings) if settings else ""
    paths = {"libs": "gradle/libs.versions.toml"} | dict(re.findall(_CATALOG, settings_text))
    catalogs = {
        **read_catalog(files, posixpath.normpath(posixpath.join(root, path)), name)
        for name, path in paths.items()
    }
    return catalogs, {name: f'"{each[0]}"' for name, each in catalogs.items() if len(each) == 1}


def _read_level(layers: Sequence[list[Block]], pattern: str, variables: Variables) -> str | None:
    """Return the lowest level that `pattern` sets in the first of `layers` that sets one.

    A conditional value can lower the result, but is not a result by itself.
    """
    expressions = []
    for blocks in layers:
        is_set = False
        for block in blocks:
            for match in _find_matches(pattern, block.code) if block.name != "ext" else ():
                line_start = block.code[max(0, match.start() - 200) : match.start()]
                is_guarded = re.search(r"(?:\bif|\belse|[tT]est)[^\n]*\Z", line_start)
                # `targetCompatibility = sourceCompatibility` leaves no expression.
                if expression := re.sub(_LEVEL_PROPERTY, "", match["value"]).strip():
                    expressions.append(expression)
                    is_set |= not (block.is_conditional or is_guarded)
        if is_set:
            return get_lowest_level(map(variables.evaluate_expression, expressions))
    return None


def _iter_libraries(
    code: str, variables: Variables, catalogs: Mapping[str, list[str]]
) -> Iterator[Library]:
    evaluate = variables.evaluate_expression
    code = re.sub(r"\bexclude\b.*", "", code) if "exclude" in code else code
    for match in _find_matches(_MAP_NOTATION, code) if "group" in code else ():
        group, artifact, version = map(evaluate, match.groups(""))
        yield create_library(group or "", artifact or "", version)
    for argument, suffix in dict.fromkeys(m.groups() for m in _find_matches(_ARGUMENT, code)):
        values = catalogs.get(argument.removesuffix(".get"))
        if values is None:
            values = [(evaluate(argument) or "") + ((evaluate(suffix) or "?") if suffix else "")]
        yield from filter(None, map(_parse_coordinates, values))


@lru_cache(4096)
def _parse_coordinates(coordinates: str) -> Library | None:
    parts = re.match(r"([\w.-]+):([^:\s]+)(?::([^:@!]*))?", coordinates)
    return create_library(*parts.groups()) if parts else None

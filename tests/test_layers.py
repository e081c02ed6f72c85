"""Imports point only down the list of layers, and form no cycle."""

import ast
from functools import cache
from graphlib import TopologicalSorter

from helpers import PROJECT_ROOT

LAYERS = [
    {"__main__", "cli"},
    {"training"},
    {"report", "lsp"},
    {"formatters"},
    {"pipeline"},
    {"policy"},
    {"matching", "conditions", "risk"},
    {"detection"},
    {"syntax", "git"},
]
"""Single modules, such as `config` and `findings`, form the last layer."""
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def get_depth(module):
    return DEPTHS.get(module.split(".")[1], len(LAYERS))


def iter_imported_names(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


@cache
def get_imports_by_module():
    """Map each module, with `__init__` spelled out, to the dotted names that it imports."""
    return {
        ".".join(file.relative_to(PROJECT_ROOT).with_suffix("").parts): {*iter_imported_names(file)}
        for file in (PROJECT_ROOT / "satdlint").rglob("*.py")
    }


def resolve_module(name):
    """Return the satdlint module that is or defines `name`, or None."""
    parent = name.rpartition(".")[0]
    candidates = (name, f"{name}.__init__", parent, f"{parent}.__init__")
    return next(filter(get_imports_by_module().__contains__, candidates), None)


def test_imports_point_down_the_layer_list():
    violations = {
        (module, name)
        for module, names in get_imports_by_module().items()
        for name in names
        if name.startswith("satdlint.") and get_depth(name) < get_depth(module)
    }
    assert violations == set()


def test_imports_form_no_cycle():
    graph = {
        module: set(filter(None, map(resolve_module, names)))
        for module, names in get_imports_by_module().items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


def test_only_training_imports_scikit_learn_and_torch():
    importers = {
        module.split(".")[1]
        for module, names in get_imports_by_module().items()
        if any(name.partition(".")[0] in ("sklearn", "imblearn", "torch") for name in names)
    }
    assert importers == {"training"}

import random

import pytest

from satdlint.conditions.builds import Library, Module, ProjectFiles
from satdlint.conditions.builds.changes import (
    iter_module_changes,
    iter_release_changes,
    may_wait_for,
)
from satdlint.conditions.versions import VersionResolver
from satdlint.findings import Condition, Debt

ARTIFACTS = ("jackson-core", "jackson-databind", "jackson-xml", "guava")


def build_guava_module(version):
    return Module("pom.xml", libraries=[Library("g", "guava", version)])


@pytest.mark.parametrize(
    ("old", "new", "comment", "expected"),
    [
        ("32.1-jre", "33.0-jre", "once we upgrade to Guava 33", True),
        ("33.0-rc1", "33.0", "TODO(guava>=33.0.0)", True),
        (None, "33.0", "TODO(guava>=20.0)", True),
        ("32.1", "33.0", "TODO(guava>=34.0)", False),
        ("32.1", "32.2", "TODO(guava>=32.0)", False),
        ("32.1", "33.0", "TODO(gson>=33.0)", False),
        ("32.1", None, "TODO(guava>=32.1)", False),
    ],
)
def test_may_wait_for_requires_library_and_version_in_range(old, new, comment, expected):
    changes = iter_module_changes(build_guava_module(old), build_guava_module(new))
    assert may_wait_for(changes, comment) is expected


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("when we drop Java 1.8", True),
        ("when we drop JDK8", True),
        ("TODO(java>=11.0)", True),
        ("once we require Java 17", False),
    ],
)
def test_may_wait_for_requires_java_level_in_range(comment, expected):
    changes = iter_module_changes(Module("", java_level="8"), Module("", java_level="11"))
    assert may_wait_for(changes, comment) is expected


@pytest.mark.parametrize(
    ("milestone", "expected"),
    [("v4", True), ("4.x", True), ("4.0.0", True), ("3.9", True), ("3.7", False), ("4.1", False)],
)
def test_may_wait_for_requires_milestone_in_range(milestone, expected):
    changes = iter_release_changes("3.8.2", "4.0-SNAPSHOT")
    assert may_wait_for(changes, f"TODO: remove in {milestone}") is expected


def test_may_wait_for_accepts_every_library_condition_that_comes_due():
    rng = random.Random(0)

    def draw_version():
        numbers = [rng.choice("112"), *rng.choices("012", k=rng.randrange(3))]
        return ".".join(numbers) + rng.choice(["", "", "-rc1", "-jre"])

    def create_resolver(versions):
        lines = "\n".join(f"api 'com.jackson:{name}:{value}'" for name, value in versions.items())
        files = {"build.gradle": f"dependencies {{\n{lines}\n}}".encode()}
        return VersionResolver(ProjectFiles(files.get), None, lambda _: None)

    accepted = []
    for _ in range(1000):
        old = {name: draw_version() for name in rng.sample(ARTIFACTS, 3)}
        new = old | {rng.choice(ARTIFACTS): draw_version()}
        new.pop(rng.choice([*ARTIFACTS, *[None] * 8]), None)
        resolvers = [create_resolver(old), create_resolver(new)]
        subject, required = rng.choice([*ARTIFACTS, "jackson", "jackson"]), draw_version()
        debt = Debt("design-debt", "A.java", 1, 1, 1, 1, None, "", "", 1, (), "")._replace(
            condition=Condition("version", subject, required, operator=rng.choice([">", ">="]))
        )
        if [each.resolve_debts([debt])[0].is_come_due for each in resolvers] == [False, True]:
            changes = iter_module_changes(*(each.find_module("A.java") for each in resolvers))
            accepted.append(may_wait_for(changes, f"TODO({subject}>={required})"))
    assert set(accepted) == {True}

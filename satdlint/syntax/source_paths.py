"""Classifies a source file by its path: test, sample, build logic or production code."""

import re
from functools import lru_cache

# test, src-test, javatests, integrationTest, testFixtures, core-tests, org.acme.ui.tests.perf
_TEST_DIRECTORY = (
    r"(?:^|[-_.])(?:(?:i|java|src|unit)?[tT]ests?|test(?:cases?|ing|src|suite))(?:$|[-_.A-Z\d])"
    r"|[a-z]Test(?:s|ing)?(?:$|[A-Z])"
)
_TEST_CLASS = r"^Test(?:$|[A-Z\d_])|(?:Tests?|TestCase|TestSuite|TestBase|[a-z\d]IT|ITCase)$"
_OTHER_TEST_SOURCES = r"/src/(?:it|multi-jvm)/(?:java|kotlin|groovy|scala)/"
# Kotlin Multiplatform: src/commonMain, src/jvmMain
_MAIN_SOURCES = r"/src/(?:main|[a-z]\w*Main)/"


def is_test_file(path: str, test_suffixes: tuple[str, ...] = ()) -> bool:
    """`path` has forward slashes, and is relative to the repository or checked directory."""
    module, *main_sources = re.split(_MAIN_SOURCES, f"/{path}", maxsplit=1)
    if main_sources:
        # Maven and Gradle package every file here, so only the module's name can mark a test.
        return _has_test_directory(module)
    directory, _, name = f"/{path}".rpartition("/")
    return (
        (("Test" in name or "IT" in name) and bool(re.search(_TEST_CLASS, name.rsplit(".", 1)[0])))
        or name.endswith(test_suffixes)
        or ("/src/" in directory and bool(re.search(_OTHER_TEST_SOURCES, f"{directory}/")))
        or _has_test_directory(directory)
    )


def has_logic(path: str) -> bool:
    """False for the files that only declare a module or annotate a package."""
    return not f"/{path}".endswith(("/module-info.java", "/package-info.java"))


def get_module_directory(path: str) -> str:
    """Return the prefix before the packages: `shop/` in `shop/src/main/java/a/B.java`."""
    return re.split(r"(?<![^/])(?:src|com|org|io|net)/", path)[0]


def is_sample_file(path: str) -> bool:
    pattern = r"(?:^|[/-])(?:docs?|documentation|snippets|samples|examples)/"
    return bool(re.search(pattern, get_module_directory(path)))


def is_build_logic(path: str) -> bool:
    """Whether this is code that Gradle or sbt compiles to run the build."""
    return bool(re.search(r"(?:^|/)(?:buildSrc/|build-logic/|project/[^/]++$)", path))


@lru_cache(4096)
def _has_test_directory(directory: str) -> bool:
    return any(re.search(_TEST_DIRECTORY, name) for name in directory.split("/"))

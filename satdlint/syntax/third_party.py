"""Recognizes vendored, minified and generated files in the auxiliary languages.

The path rules follow GitHub Linguist's conventions. They do not apply to the JVM languages,
where `vendor` and `external` are common package names.
"""

from collections.abc import Callable
from functools import lru_cache

from satdlint.syntax.document import Document
from satdlint.syntax.lexer import compile_pattern

_VENDORED_DIRECTORY = r"""(?i)
    /(?: node_modules | bower_components | jspm_packages | \.yarn | site-packages | \.?venv
       | vendor(?:s|ed)? | _vendor | (?:third|3rd)[-_]?party | extern(?:al)? | webjars
       | testdata | (?:test|spec)s?/fixtures | docs?/_?(?:build|themes?|static)
       | \.mvn/wrapper | gradle/wrapper )/
  | ^/(?:deps|dependencies|debian)/
"""
_LIBRARY = r"""
    jquery | bootstrap | angular | react-dom | mootools | mochikit | dojo | dijit | dojox | yui
  | extjs | ext-all | modernizr | knockout | backbone | underscore | lodash | handlebars | d3
  | ckeditor | fckeditor | tiny_?mce | codemirror | ace-builds | mathjax | scriptaculous | select2
  | datatables | html5shiv | swagger-ui | shbrush | shcore | cordova | leaflet | prettify
"""
_WEB_ROOT = r"(?i)/(?:webapps?|webcontent|web|www|static|public|assets|resources|site|docs?)/"
"""A directory that a web server publishes as it is."""
_LIBRARY_FILE = r"""(?i)
    /(?:(?:jquery|mootools|modernizr|html5shiv|tiny_?mce)[^/]*+|prototype\.js)$
    (?<!\.test\.js)(?<!\.spec\.js)
  | [a-z][-_.]v?\d++\.\d++[^/]*+$                                      # flot-0.8.3.js
"""
_PUBLISHED_LIBRARY = rf"""(?i)
    /(?<!resources/)(?:libs?|libraries)/ | /(?:{_LIBRARY})(?![a-z]) | [-_./]v?\d++\.\d++[^/]*+/
  | /(?:effects|controls|dragdrop|react|vue|require|moment|highlight|prism|json2|(?-i:Chart))\.js$
"""
_GENERATED_PATH = r"""
    /(?:generated|__generated__|generated-sources|__snapshots__|expected(?:[-_A-Z][^/]*+)?)/
  | /(?:dist|docs?/api|apidocs?|javadocs?|previousDocVersions)/.*\.[cm]?js$
  | /(?:pnpm-lock|conda-lock|shrinkwrap)\.ya?ml$ | \.lock\.(?:ya?ml|toml)$ | /pylock\.[^/]*+$
  | _pb2(?:_grpc)?\.pyi?$ | _pb\.[jt]s$ | /\.pnp\.[^/]*+$
  | [./](?:bundle|chunk)\.js$ | \.(?:nocache|generated|gen)\.[jt]sx?$
"""
_MINIFIED_SUFFIXES = (".min.js", "-min.js", ".min.mjs", ".pack.js")
_JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
_LIBRARY_SUFFIXES = (*_JAVASCRIPT_SUFFIXES, ".py")

_MAX_MEAN_LINE_CHARACTERS = 110
_MIN_MINIFIED_CHARACTERS = 1000
_SAMPLE_CHARACTERS = 3000
_BANNER_TITLE_CHARACTERS = 160
# A released library's licence banner starts with its version, and a project's own does not.
_RELEASE_VERSION = r"""(?i)
    (?<![\w.])(?<!since[ ])(?<!@version[ ]) (?:v?\d++\.\d++\.\d|v(?![23]\.0|2\.1)\d++\.\d)
"""
_LICENCE_TERM = r"(?i)/\*!|licen[cs]e|copyright|\(c\)"
_MODULE_WRAPPER = r"define\.amd\b|__webpack_require__|webpackBootstrap|webpackUniversalModule"
_COPYRIGHT = r"(?i)copyright|\(c\)|\xa9"
_LICENCE_FAMILY = r"""
    (?P<apache>Apache[\W_]++(?i:Licen[cs]e|Software|2))
  | (?P<mit>\bMIT\b|Permission\W++is\W++hereby\W++granted)
  | (?P<bsd>\bBSD\b|Redistribution\W++and\W++use)
  | (?P<gnu>\b[AL]?GPL|(?i:General\W++Public\W++Licen[cs]e))
  | (?P<mozilla>\bMPL\b|(?i:Mozilla\W++Public))
  | (?P<eclipse>\bEPL\b|Eclipse\W++Public)
"""
_GENERATOR_BANNER = r"""
    (?:MySQL|MariaDB|PostgreSQL[ ]database|phpMyAdmin[ ]SQL)[ ][dD]ump\b
  | [gG]enerated[ ]by[ ](?:CoffeeScript|PEG\.js|Peggy|jison)
"""


def classify_path(path: str) -> str | None:
    """Return `vendored`, `minified` or `generated` if `path` alone shows that the file is."""
    path = f"/{path}"
    if _is_vendored_directory(path[: path.rfind("/") + 1]) or path.endswith(".d.ts"):
        return "vendored"
    if path.endswith(_MINIFIED_SUFFIXES):
        return "minified"
    if compile_pattern(_GENERATED_PATH).search(path):
        return "generated"
    if not path.endswith(_JAVASCRIPT_SUFFIXES):
        return None
    web_root = compile_pattern(_WEB_ROOT).search(path)
    is_library = web_root and compile_pattern(_PUBLISHED_LIBRARY).search(path, web_root.end() - 1)
    return "vendored" if is_library or compile_pattern(_LIBRARY_FILE).search(path) else None


@lru_cache(1024)
def _is_vendored_directory(directory: str) -> bool:
    return bool(compile_pattern(_VENDORED_DIRECTORY).search(directory))


def classify_content(document: Document, read_project_licence: Callable[[], str]) -> str | None:
    """Return `vendored`, `minified` or `generated` if the text shows that `document` is."""
    text, sample = document.text, document.text[:_SAMPLE_CHARACTERS]
    header = sample[: document.language.find_header_end(sample)]
    if compile_pattern(_GENERATOR_BANNER).search(header[:_BANNER_TITLE_CHARACTERS]):
        return "generated"
    if document.path.endswith(_LIBRARY_SUFFIXES) and _has_foreign_licence(
        header, read_project_licence
    ):
        return "vendored"
    if not document.path.endswith(_JAVASCRIPT_SUFFIXES):
        return None
    mean_line_length = len(text) / (text.count("\n") + 1)
    if len(text) > _MIN_MINIFIED_CHARACTERS and mean_line_length > _MAX_MEAN_LINE_CHARACTERS:
        return "minified"
    if text.rstrip().rpartition("\n")[2].startswith("//# sourceMappingURL="):
        return "generated"
    has_banner = any(map(_is_release_banner, document.language.split_segments(header)[1::2]))
    return "vendored" if has_banner or compile_pattern(_MODULE_WRAPPER).search(sample) else None


def _has_foreign_licence(header: str, read_project_licence: Callable[[], str]) -> bool:
    """Whether `header` and the project both name licences, and have none in common."""
    families = compile_pattern(_COPYRIGHT).search(header) and _find_licence_families(header)
    if not families:
        return False
    project_families = _find_licence_families(read_project_licence())
    return bool(project_families) and families.isdisjoint(project_families)


def _is_release_banner(comment: str) -> bool:
    version = compile_pattern(_RELEASE_VERSION).search(comment[:_BANNER_TITLE_CHARACTERS])
    if version is None or compile_pattern("TODO|FIXME").search(comment, 0, version.start()):
        return False
    return bool(compile_pattern(_LICENCE_TERM).search(comment))


def _find_licence_families(text: str) -> set[str | None]:
    return {match.lastgroup for match in compile_pattern(_LICENCE_FAMILY).finditer(text)}

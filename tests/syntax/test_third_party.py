import pytest
from helpers import get_finding_locations

from satdlint.syntax.document import Document
from satdlint.syntax.third_party import classify_content, classify_path

PATHS = {
    "vendored": """
        ui/node_modules/a/b.js vendor/a.py third_party/a.sh types/a.d.ts js/jquery.form.js
        src/main/webapp/js/bootstrap.js src/main/webapp/scripts/lib/a.js js/flot-0.8.3.js
        src/main/resources/static/crypto/4.0.0/sha1.js src/main/webapp/ckeditor/plugins/a.js
    """,
    "minified": "a.min.js a-min.js",
    "generated": """
        pnpm-lock.yaml ui/dist/a.js a_pb2.py src/__generated__/a.ts app.bundle.js
        it/expectedData/html/a.js docs/api/scripts/a.js
    """,
    None: """
        .github/workflows/build.yml src/main/dist/bin/start.sh db/add-cluster-lock.yml
        src/main/webapp/js/cart.js ui/src/lib/cart.js ui/src/bootstrap.js ui/src/cache/index.ts
        src/main/resources/lib/form/select.js db/V1.2__add_index.sql vaadin-14.2/webpack.config.js
    """,
}
TODO = "// TODO: split this\n"
SKIPPED_FILES = {
    "src/main/webapp/jquery.js": (TODO, "vendored"),
    "src/main/webapp/slider.js": (f"/*! Slider v1.2.3 | MIT */\n{TODO}", "vendored"),
    "copied/A.java": (TODO, "vendored"),
    "app.js": (TODO + "f();" * 1000, "minified"),
    "pnpm-lock.yaml": ("# TODO: split this", "generated"),
    "dump.sql": ("-- TODO: split this\n" + "INSERT INTO a VALUES (1);\n" * 400_000, "too large"),
    "rows.sql": ("-- a\n" * 50_000, "too large"),
    "video.ts": ("G@\0\x10\0\0\1'\0\2" * 100, "not text"),
}


@pytest.mark.parametrize(
    ("path", "expected"), [(path, reason) for reason in PATHS for path in PATHS[reason].split()]
)
def test_classify_path_returns_skip_reason(path, expected):
    assert classify_path(path) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.js", "/* Slider, version 1.6.0\n * (c) 2010 Kim */", "vendored"),
        ("a.js", "if (typeof define === 'function' && define.amd) {}", "vendored"),
        ("a.js", "f();\n//# sourceMappingURL=a.js.map\n", "generated"),
        ("a.sql", "--\n-- PostgreSQL database dump\n--", "generated"),
        ("a.js", "/* Copyright Acme. Licensed under the Apache License, Version 2.0 */", None),
        ("a.js", "/* Copyright Acme. Eclipse Public License v2.0 */", None),
        ("a.js", "/* Copyright Acme.\n * @since 1.2.0 */", None),
        ("a.js", "/* Copyright Acme. */\n// Remove in 2.1.0", None),
        ("a.js", "// Copyright Acme.\n// TODO: remove in 2.1.0", None),
    ],
)
def test_classify_content_returns_skip_reason(path, text, expected):
    assert classify_content(Document(path, text), lambda: "") == expected


@pytest.mark.parametrize("arguments", [[], ["--staged"]])
def test_check_lists_third_party_and_data_files_as_skipped(repo, arguments):
    files = {path: text for path, (text, _) in SKIPPED_FILES.items()}
    repo.stage_files({**files, ".gitattributes": "copied/** linguist-vendored"})
    result = repo.get_check_json("--fail-on=debt", *arguments)
    skipped = {file["path"]: file["reason"] for file in result["skipped"]}
    expected = {path: reason for path, (_, reason) in SKIPPED_FILES.items()}
    assert (result["findings"], result["errors"], skipped) == ([], [], expected)


@pytest.mark.parametrize("attribute", ["-linguist-vendored", "linguist-generated=false"])
def test_check_prefers_attribute_to_conventions(repo, attribute):
    text = f"/*! Slider v1.2.3 */\n{TODO}"
    repo.stage_files({"vendor/a.js": text, ".gitattributes": f"vendor/** {attribute}"})
    assert get_finding_locations(repo.get_check_json()) == [("vendor/a.js", 2)]


def test_check_reads_java_package_named_vendor(repo):
    repo.stage_files({"src/acme/vendor/A.java": TODO})
    assert get_finding_locations(repo.get_check_json()) == [("src/acme/vendor/A.java", 1)]


@pytest.mark.parametrize(
    ("project_licence", "expected"),
    [("Apache License, Version 2.0", []), ("BSD 3-Clause", [("a.py", 2)]), ("", [("a.py", 2)])],
)
def test_check_skips_script_only_under_foreign_licence(repo, project_licence, expected):
    script = '"""Copyright 2012 Kim. Released under the BSD License."""\n# TODO: split this\n'
    repo.stage_files({"a.py": script, "LICENSE": project_licence})
    assert get_finding_locations(repo.get_check_json()) == expected

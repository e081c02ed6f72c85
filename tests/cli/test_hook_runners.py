import pytest

from satdlint.cli.install import find_framework_hooks, find_lefthook_jobs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- repo: local\n  hooks:\n  - {id: debt, entry: satdlint hook}", 1),
        ("- repo: https://example.com/satdlint\n  hooks:\n  - id: satdlint-strict", 1),
        ("- repo: https://example.com/satdlint\n  hooks:\n  # - id: satdlint", 0),
        ("\0", 0),
    ],
)
def test_find_framework_hooks_counts_active_entries(tmp_path, text, expected):
    (config := tmp_path / "config.yaml").write_text(text)
    assert len(find_framework_hooks(config)) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.yml", "pre-push:\n  scripts:\n    satdlint.sh:\n      use_stdin: true"),
        (".lefthook.toml", '[[pre-push.jobs]]\nuse_stdin = true\nrun = "satdlint hook --push"'),
        ("lefthook.json", '{"pre-push": {"jobs": [{"script": "satdlint.sh", "use_stdin": true}]}}'),
    ],
)
def test_find_lefthook_jobs_returns_whole_job_of_the_hook(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ["use_stdin" in job for job in find_lefthook_jobs(tmp_path, "pre-push")] == [True]
    assert find_lefthook_jobs(tmp_path, "pre-commit") == []

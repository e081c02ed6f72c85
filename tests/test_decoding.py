import json
import random

import pytest
from helpers import java, places

from satdlint.decoding import decode


def texts(report):
    assert report["errors"] == []
    return [finding["text"] for finding in report["findings"]]


def test_short_comments_in_legacy_encodings(repo):
    cases = [
        ("gbk", "//处理TODO: x", "TODO: x"),
        ("shift_jis", 'String s = "機能"; // TODO: x', "TODO: x"),
        ("utf-8", 'String s = "\x1b$B"; // TODO: x', "TODO: x"),
        ("utf-8", 'String s = "~{"; // TODO: +AGE-', "TODO: +AGE"),
        ("cp1252", "// TODO: wait…", "TODO: wait…"),
        ("gbk", "// TODO 添加分页", "TODO 添加分页"),
        ("gbk", "// 状态\nf(); // TODO 添加分页", "TODO 添加分页"),
        ("big5", "// TODO 處理例外", "TODO 處理例外"),
        ("cp949", "// TODO 예외 처리", "TODO 예외 처리"),
        ("cp1251", "// TODO исправить", "TODO исправить"),
        ("utf-16", "// TODO prüfen", "TODO prüfen"),
        ("utf-32", "// TODO prüfen", "TODO prüfen"),
    ]
    for index, (encoding, line, _) in enumerate(cases):
        repo.write(f"A{index:02}.java", java(line).encode(encoding))
    assert texts(repo.report()) == [text for _, _, text in cases]


def test_any_bytes_give_text_with_the_same_lines():
    draw = random.Random(0)
    for _ in range(200):
        data = b"class A {\n// %s\n}" % bytes(draw.choices(range(32, 256), k=draw.randint(1, 12)))
        assert decode(data).startswith("class A {\n// ") and decode(data).count("\n") == 2


def test_a_stray_byte_does_not_garble_utf8():
    assert decode("// TODO café\n".encode() + b'"\xe9"') == '// TODO café\n"\ufffd"'


@pytest.mark.parametrize(
    ("comment", "added"),
    [
        ("// TODO 状态".encode("gbk"), "这是一个临时的解决方案".encode("gbk")),
        ("// TODO 仮実装".encode("euc_jp"), "これはあとで直します".encode("euc_jp")),
        ("// TODO 添加分页".encode(), b"\xe9"),
        ("// TODO é".encode(), "déjà fermé à côté".encode("latin-1")),
    ],
)
def test_a_new_string_leaves_an_untouched_comment_old(repo, comment, added):
    repo.commit(files={"A.java": b"class A {\n%s\n}" % comment})
    repo.stage({"A.java": b'class A {\n%s\nString s = "%s";\n}' % (comment, added)})
    assert texts(repo.report("--staged")) == []


def test_converting_a_file_adds_no_debt(repo):
    source = java("// TODO 添加分页")
    repo.commit(files={"A.java": source.encode("gbk")})
    repo.stage({"A.java": source})
    assert texts(repo.report("--staged")) == []


@pytest.mark.parametrize(
    ("attribute", "encoding", "flags"),
    [
        ("GBK", "gbk", ["--encoding=gbk"]),
        ("GBK", "gbk", []),
        ("UTF-16LE", "utf-16-le", []),
        ("UTF-16LE-BOM", "utf-16", ["--encoding=gbk"]),
    ],
)
def test_git_stores_a_working_tree_encoding_as_utf8(repo, attribute, encoding, flags):
    repo.commit(files={".gitattributes": f"*.java working-tree-encoding={attribute}\n"})
    repo.stage({"A.java": java("// TODO 状态").encode(encoding)})
    assert texts(repo.report("--staged", *flags)) == texts(repo.report(*flags)) == ["TODO 状态"]
    repo.commit()
    repo.satdlint("report", "--output=report.json", *flags)
    (debt,) = json.loads((repo.path / "report.json").read_bytes())["findings"]
    assert debt["commit"] == repo.git("rev-parse", "HEAD")


def test_literals_and_comments_may_hold_control_characters(repo):
    controls = "\0\1\2\x1b" * 2000
    repo.write("A.java", java(f"f(\"{controls}\", '\0');", "// TODO: x"))
    repo.write("B.java", java(f"f(); /* {controls} */", "// TODO: x"))
    repo.write("Binary.java", random.Random(0).randbytes(5000))
    repo.write("Wide.java", java("/* a */ // TODO: x").encode("utf-16-be"))
    report = repo.report()
    assert places(report) == [("A.java", 4), ("B.java", 4)]
    assert [error["path"] for error in report["errors"]] == ["Binary.java", "Wide.java"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_no_part_of_the_settings(repo, encoding):
    repo.stage({"A.java": java("// DEBT: x"), ".satdlint.toml": 'tags = ["DEBT"]'.encode(encoding)})
    assert texts(repo.report()) == ["DEBT: x"]

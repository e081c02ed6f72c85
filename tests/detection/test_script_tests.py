import pytest

from satdlint.detection.code import get_code_debts
from satdlint.syntax.document import Document

TEST = "\ndef test_evict(): ..."


@pytest.mark.parametrize(
    ("path", "source", "construct", "reason"),
    [
        ("a.test.js", "it.skip('evicts', () => {})", "it.skip", "evicts"),
        ("a.test.js", "xdescribe(`Cache`, () => {})", "xdescribe", "Cache"),
        ("a.test.js", "test.todo('evicts')", "test.todo", "evicts"),
        ("a.test.ts", "test.skip.each([[1]])('evicts %d', f)", "test.skip", "evicts %d"),
        ("a.spec.tsx", "test.describe.fixme('Cache', f)", "test.describe.fixme", "Cache"),
        ("a.test.mjs", "test('evicts', { skip: 'hangs' }, f)", "skip", "hangs"),
        ("test_a.py", f"@pytest.mark.skip(reason='hangs'){TEST}", "@pytest.mark.skip", "hangs"),
        ("test_a.py", f"@pytest.mark.xfail(strict=True){TEST}", "@pytest.mark.xfail", ""),
        ("test_a.py", f"@unittest.skip('hangs'){TEST}", "@unittest.skip", "hangs"),
        ("test_a.py", "pytestmark = pytest.mark.skip('hangs')", "pytest.mark.skip", "hangs"),
        ("test_a.py", "def test_a(self):\n  self.skipTest('hangs')", "self.skipTest", "hangs"),
    ],
)
def test_get_code_debts_reports_skipped_test(path, source, construct, reason):
    debts = get_code_debts(Document(path, source))
    assert [(d.kind, d.construct, d.reason) for d in debts] == [("test", construct, reason)]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.spec.ts", "test.skip(isMobile, 'no hover')"),
        ("a.spec.ts", "const run = hasDocker ? it : it.skip"),
        ("a.spec.ts", "if (!docker) it.skip('evicts', f)"),
        ("a.spec.ts", "if (docker) {\n  it('evicts', f)\n} else {\n  it.skip('evicts', f)\n}"),
        ("a.test.js", "test('evicts', { skip: !hasDocker }, f)"),
        ("a.js", "process.exit('a'); stream.skip('b'); f(\"it.skip('c')\")"),
        ("test_a.py", f"@pytest.mark.skipif(WINDOWS, reason='paths'){TEST}"),
        ("test_a.py", f"@pytest.mark.xfail(WINDOWS, reason='paths'){TEST}"),
        ("test_a.py", f"@unittest.skipUnless(DOCKER, 'no Docker'){TEST}"),
        ("test_a.py", "def test_a():\n  if WINDOWS:\n    pytest.skip('paths')"),
        ("test_a.py", "if WINDOWS:\n  pytestmark = pytest.mark.skip('paths')"),
        ("a.py", "@skip\ndef parse_comment(): ..."),
    ],
)
def test_get_code_debts_ignores_conditional_skip_and_other_code(path, source):
    assert get_code_debts(Document(path, source)) == []


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.js", "describe('A', () => {\n  it.skip('evicts', () => {})\n})", "A.evicts"),
        ("a.py", "class A:\n  @skip('a')\n  @mark\n  def test_evict(): ...", "A.test_evict"),
    ],
)
def test_symbol_offset_is_inside_skipped_test(path, source, expected):
    document = Document(path, source)
    offsets = [debt.symbol_offset for debt in get_code_debts(document)]
    assert document.language.find_enclosing_symbols(source, offsets) == [expected]

import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.detector import DebtDetector

PLACEHOLDERS = [
    "// ... rest of the implementation",
    "// \u2026 rest of the class unchanged",
    "/* ... existing code ... */",
    "// ...existing imports...",
    "// ... (other methods remain the same)",
    "// ... other fields",
    "// ... validation logic ...",
    "// ... (same as before)",
    "// more test cases...",
    "// Rest of the method",
    "// [rest of your code here]",
    "// The rest of the code remains the same",
    "// Existing implementation unchanged",
    "// getters and setters omitted",
    "// Error handling is omitted for brevity",
    "// your code here",
    "// YOUR CODE GOES HERE!",
    "// Compute the total\n// Write your solution here",
    "// Add your business logic here.",
    "// Implementation goes here",
    "// Actual payment logic would go here",
    "// Insert code to parse the file here",
    "// implement the retry policy here",
    "// logic here",
    "// Implement me",
    "// Replace with the actual lookup logic",
    "// Placeholder for the actual implementation",
    "// In a real implementation, this would query the database",
    "// Auto-generated method stub",
]
ORDINARY_COMMENTS = [
    "// ... and then the lock is released",
    "// The rest of the method assumes a sorted list",
    "// the rest of the line is the value",
    "// Other methods",
    "// other fields remain unchanged",
    "// The code here runs on the event thread",
    "// We put the logic here because the parent is final",
    "// placeholder for the current date",
    "// the port is omitted",
    '// The template contains "your code here"',
    "/** Override it and add your code here. */",
]


@pytest.fixture(scope="module", params=[False, True], ids=["single", "batch"])
def find_spans(request, debt_model):
    """The filler comment is long enough for the batch prefilter to be used."""
    detector = DebtDetector(load_classifier(debt_model))
    if request.param:
        detector.candidate_filter.enable_batch_mode()
    return lambda text: detector.find_debt_spans(
        [
            create_java_comment(text),
            create_java_comment(f"// {hash(text)}" + " a" * 600),
        ]
    )


@pytest.mark.parametrize("comment", PLACEHOLDERS)
def test_find_debt_spans_reports_placeholder_as_requirement_debt(find_spans, comment):
    assert [span.kind for span in find_spans(comment)] == ["requirement"]


@pytest.mark.parametrize("comment", ORDINARY_COMMENTS)
def test_find_debt_spans_ignores_comment_with_placeholder_words(find_spans, comment):
    assert find_spans(comment) == []


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("// ... rest of the implementation", "rest of the implementation"),
        ("// ... existing code \u2026", "existing code"),
        ("// Step _ one... your code here", "your code here"),
    ],
)
def test_find_debt_spans_quotes_the_placeholder(find_spans, comment, expected):
    assert [span.evidence for span in find_spans(comment)] == [(expected,)]

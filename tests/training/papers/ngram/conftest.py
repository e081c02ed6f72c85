import random

import pytest

from satdlint.training.corpora.comments import LabelledComment

CUES = {"none": "returns the value", "design": "ugly hack", "requirement": "not implemented yet"}


@pytest.fixture(scope="session")
def tiny_corpus():
    """Three projects in which a phrase determines the class. Debt rate: gamma > beta > alpha."""
    rng = random.Random(0)
    filler = [f"w{number}" for number in range(150)]
    return [
        LabelledComment(project, label, "// {} {} {cue} {} {}".format(*words, cue=CUES[label]))
        for project, negative_count in (("alpha", 50), ("beta", 45), ("gamma", 40))
        for label, count in (("none", negative_count), ("design", 14), ("requirement", 12))
        for words in (rng.choices(filler, k=4) for _ in range(count))
    ]

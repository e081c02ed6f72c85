"""Added and removed debt over seeded random edits of a small project."""

import random
import textwrap

from change_helpers import (
    CATCH_BLOCK_TODO,
    HACK_COMMENT,
    build_class_with_methods,
    get_added_and_removed_texts,
)

from satdlint.matching import changed_debt

DEBT_TEXTS = [
    *("TODO", "FIXME", "TODO: fix this", "TODO: implement", CATCH_BLOCK_TODO[3:], HACK_COMMENT[3:]),
    "TODO: cache the exchange rates for an hour",
    "FIXME: rounding is wrong for negative amounts",
    "XXX the lock is held while the socket blocks",
    "Ugly workaround until the pool is thread-safe.",
]


class Project:
    """Files of methods of steps. A step is a statement, and maybe a comment above it."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = iter(self.rng.sample(range(10**4), 500))
        self.files = {
            self.create_name("C"): [self.create_method() for _ in range(3)] for _ in range(2)
        }

    def create_name(self, prefix):
        return f"{prefix}{next(self.names)}"

    def create_method(self):
        return {"name": self.create_name("m"), "steps": [self.create_step() for _ in range(4)]}

    def create_step(self):
        text = self.rng.choice(DEBT_TEXTS) if self.rng.random() < 0.3 else ""
        return {
            "code": [self.create_name("call"), self.create_name("x")],
            "text": text,
            "style": (0, 90),
        }

    def get_methods(self):
        return [method for methods in self.files.values() for method in methods]

    def get_steps(self, with_debt):
        steps = [step for method in self.get_methods() for step in method["steps"]]
        return [step for step in steps if bool(step["text"]) == with_debt] or [self.create_step()]

    def render_files(self):
        def iter_lines(step):
            is_block, width = step["style"]
            text = textwrap.wrap(step["text"], width, break_on_hyphens=False)
            if text and is_block:
                yield from ("/*", *(f" * {line}" for line in text), " */")
            else:
                yield from (f"// {line}" for line in text)
            yield "{}({});".format(*step["code"])

        return {
            f"{name}.java": build_class_with_methods(
                name,
                **{m["name"]: [ln for s in m["steps"] for ln in iter_lines(s)] for m in methods},
            )
            for name, methods in self.files.items()
        }

    def rewrap_comment(self):
        self.rng.choice(self.get_steps(True))["style"] = self.rng.choice([(0, 30), (1, 24)])

    def rename_method(self):
        self.rng.choice(self.get_methods())["name"] = self.create_name("m")

    def rename_variable(self):
        self.rng.choice(self.get_steps(True))["code"][1] = self.create_name("x")

    def rename_file(self):
        self.files[self.create_name("C")] = self.files.pop(self.rng.choice(list(self.files)))

    def move_method(self):
        origin, target = self.rng.choices(list(self.files.values()), k=2)
        method = origin.pop(self.rng.randrange(len(origin)))
        target.insert(self.rng.randint(0, len(target)), method)

    def extract_method(self):
        steps = self.rng.choice(self.get_methods())["steps"]
        moved = {"name": self.create_name("m"), "steps": steps[-2:]}
        steps[-2:] = [{"code": [moved["name"], ""], "text": "", "style": (0, 90)}]
        self.rng.choice(list(self.files.values())).append(moved)

    def add_code(self):
        steps = self.rng.choice(self.get_methods())["steps"]
        steps.insert(self.rng.randint(0, len(steps)), self.create_step() | {"text": ""})

    def add_ticket(self):
        self.rng.choice(self.get_steps(True))["text"] += " (PROJ-12)"

    def add_note(self):
        self.rng.choice(self.get_steps(True))["text"] += " See the design notes."

    def apply_neutral_edits(self):
        edits = [self.rewrap_comment, self.rename_method, self.rename_variable, self.rename_file]
        edits += [self.move_method, self.extract_method, self.add_code]
        for edit in self.rng.sample([*edits, self.add_ticket, self.add_note], 2):
            edit()


def test_change_reports_only_new_debt_among_neutral_edits():
    for seed in range(300):
        project = Project(seed)
        before = project.render_files()
        project.apply_neutral_edits()
        assert get_added_and_removed_texts(before, project.render_files()) == ([], []), seed
        text = project.rng.choice(DEBT_TEXTS)
        project.rng.choice(project.get_steps(False))["text"] = text
        added, removed = get_added_and_removed_texts(before, project.render_files())
        assert len(added) == 1 and removed == [], seed


def test_change_reports_new_debt_beside_removed_debt():
    for seed in range(300):
        project = Project(seed)
        first, second = project.rng.sample(project.get_methods(), 2)
        old, new = project.rng.choices(DEBT_TEXTS[:5], k=2)
        first["steps"][1]["text"], second["steps"][2]["text"] = old, ""
        before = project.render_files()
        first["steps"][1]["text"], second["steps"][2]["text"] = "", new
        assert get_added_and_removed_texts(before, project.render_files()) == ([new], [old]), seed


def test_change_result_equals_classifying_all_comments(monkeypatch):
    def select_all_comments(old, new, _tags):
        return set(range(len(old.comments))), set(range(len(new.comments)))

    edits = []
    for seed in range(100):
        project = Project(seed)
        first, second = project.rng.sample(project.get_methods(), 2)
        text = project.rng.choice([*DEBT_TEXTS, "ugly hack", "temporary workaround"])
        first["steps"][1]["text"], second["steps"][2]["text"] = text, ""
        before = project.render_files()
        first["steps"][1]["text"], second["steps"][2]["text"] = "", text
        if seed % 2:
            project.apply_neutral_edits()
        edits.append((before, project.render_files()))
    actual = [get_added_and_removed_texts(*edit) for edit in edits]
    monkeypatch.setattr(changed_debt, "_find_changed_comments", select_all_comments)
    assert actual == [get_added_and_removed_texts(*edit) for edit in edits]

"""`records.NamedTuple` behaves like `typing.NamedTuple`."""

import pickle

from satdlint.records import NamedTuple


class Interval(NamedTuple):
    """Half-open."""

    start: int
    end: int = 10
    label: str | None = None

    @property
    def length(self):
        return self.end - self.start


def test_named_tuple_applies_defaults_in_field_order():
    assert Interval(4)._asdict() == {"start": 4, "end": 10, "label": None}


def test_named_tuple_keeps_properties_after_replace():
    assert Interval(4)._replace(end=7).length == 3


def test_named_tuple_keeps_its_type_through_pickle():
    assert type(pickle.loads(pickle.dumps(Interval(4)))) is Interval

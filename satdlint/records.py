"""A `NamedTuple` that needs no `typing` at run time.

A commit defines about 40 record types. Importing `typing` and running its checks on them would
take a tenth of its time.
"""

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _RecordType(type):
        def __new__(cls, name, bases, namespace):
            body = super().__new__(cls, name, (), namespace)
            if not bases:
                return body
            fields = body.__annotations__
            defaults = [namespace[field] for field in fields if field in namespace]
            record = namedtuple(name, fields, defaults=defaults)
            for key in namespace.keys() - fields:
                setattr(record, key, namespace[key])
            return record

    class NamedTuple(metaclass=_RecordType):
        pass

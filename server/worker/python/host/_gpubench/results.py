"""From what a function returns to the outputs that are compared."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from . import frameworks, lazy, trees
from .faults import Mismatch, Wrong, printable
from .views import View

MAX_LEAVES = 1000
_MAX_NAME = 150


class Reading:
    """What a call has returned, by outputs' names or by those at which the leaves' paths start."""

    def __init__(self, returned: dict[str, Any], is_lazy: bool) -> None:
        self.returned = returned
        self.leaves = [leaf for name, one in returned.items() for leaf in trees.leaves(one, name)]
        if is_lazy:
            found = {path: lazy.settled(value) for path, value in self.leaves}
            self.leaves = list(found.items())
            self.returned = {
                name: trees.rebuild(one, name, lambda path, _: found[path])
                for name, one in returned.items()
            }


def export(name: str, value: Any, word: str | None = None) -> View:
    """Python's own numbers get the type `word`. Raises TypeError for what is no array."""
    if framework := frameworks.owner_of(value):
        view = framework.export(value)
    elif isinstance(value, (str, bytes)):
        encoded = value.encode(errors="replace") if isinstance(value, str) else value
        view = View.of_numbers(list(encoded), (len(encoded),), "u8")
    elif isinstance(value, list) or trees.is_number(value):
        numbers, shape = (value, (len(value),)) if isinstance(value, list) else ([value], ())
        kinds = set(map(type, numbers))
        own = "f64" if float in kinds else "bool" if kinds == {bool} else "i64"
        view = View.of_numbers(numbers, shape, word or own)
    else:
        raise TypeError(f"it is a {type(value).__name__}")
    view.name = name
    return view


def as_leaves(values: Iterable[tuple[str, Any]], lenient: bool) -> list[View]:
    """With `lenient`, leaves out what cannot be compared."""
    views: list[View] = []
    for name, value in values:
        if len(name) > _MAX_NAME or len(views) == MAX_LEAVES:
            raise Mismatch(
                f"It may return {MAX_LEAVES} arrays, with paths of {_MAX_NAME} characters. "
                "Pick some with `outputs`."
            )
        try:
            if value is not None:
                views.append(export(printable(name), value))
        except TypeError as error:
            if not lenient:
                raise Mismatch(
                    f"{name} cannot be compared: {error}. Pick arrays from it with "
                    '`outputs = { name = "attribute" }`, or give a `check`.'
                ) from None
    return views


def match(result: Any, owed: list[str], picks: Mapping[str, str]) -> dict[str, Any]:
    """The value for each of the outputs that the function is to return."""
    values = {name: trees.pick(result, name, path) for name, path in picks.items()}
    rest = [name for name in owed if name not in picks]
    named = result if isinstance(result, Mapping) else getattr(result, "_asdict", dict)()
    if picks or all(name in named for name in rest):
        return values | {name: named[name] for name in rest if name in named}
    if result is None:
        raise Wrong(f"It returns nothing. Return {', '.join(rest)}, or add that to `pass`.")
    if isinstance(result, Mapping):
        raise Wrong(
            f"It returns the keys {', '.join(map(str, result))}, and the outputs are "
            f'{", ".join(rest)}. Match them with `outputs = {{ name = "key" }}`.'
        )
    several = isinstance(result, tuple) or (
        isinstance(result, list) and (len(rest) > 1 or not all(map(trees.is_number, result)))
    )
    returned = list(result) if several else [result]
    if len(returned) != len(rest):
        raise Wrong(
            f"It returns {len(returned)} value{'s' * (len(returned) != 1)} for {', '.join(rest)}. "
            f"Match them by their places, as in `outputs = {{ {rest[0]} = 0 }}`."
        )
    return dict(zip(rest, returned))


def as_output(value: Any, buffer: View) -> View:
    try:
        view = export(buffer.name, value, buffer.type)
    except TypeError as error:
        raise Wrong(
            f"What it returns for {buffer.name} is no array of {buffer.type}: {error}. "
            "`outputs` picks from an object."
        ) from None
    reshaped = len(view.shape) != len(buffer.shape) and view.count == buffer.count
    if view.type != buffer.type or not (view.shape == buffer.shape or reshaped):
        raise Wrong(
            f"It returns {buffer.name} as {view.type}{list(view.shape)}, and the suite has "
            f"{buffer.type}{list(buffer.shape)}."
        )
    return view

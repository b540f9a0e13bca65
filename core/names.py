"""Makes column names unique by numbering the repeats: `a`, `a_2`, `a_3`."""

from __future__ import annotations

from collections.abc import Container, Sequence


class UniqueNames:
    """Hands out names one by one. No repeat is given a name that is `reserved`."""

    def __init__(self, reserved: Container[str] = (), first_number: int = 2) -> None:
        self._reserved = reserved
        self._first_number = first_number
        self._next_numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._next_numbers)

    def add(self, name: str) -> str:
        unique, numbers = name, self._next_numbers
        while unique in numbers or (unique != name and unique in self._reserved):
            unique = f"{name}_{numbers[name]}"
            numbers[name] += 1
        numbers[unique] = self._first_number
        return unique


def unique_names(names: Sequence[str], first_number: int = 2) -> list[str]:
    """The first column of each name keeps that name."""
    return list(map(UniqueNames(set(names), first_number).add, names))

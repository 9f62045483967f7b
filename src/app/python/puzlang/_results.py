"""What searches find, and what goes wrong. The fields are those of the command's JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._native import Level

Limit = Literal["timeout", "max-states", "max-memory", "interrupted"]


@dataclass(frozen=True)
class Problem:
    """One mistake. `puz explain CODE` says more about its kind."""

    code: str
    message: str
    line: int | None
    """From 1, as is the column. They are `None` if the mistake has no place."""
    column: int | None


class Error(Exception):
    """A mistake in a spec, a level or a move. Its text is the report that the command would print."""

    def __init__(self, report: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(report)
        self.problems = list(problems)


@dataclass(frozen=True)
class Answer:
    """What `Level.solve` found. A field that does not apply to the status is `None`."""

    level: Level = field(repr=False)
    """The position that the search began in."""
    status: Literal["solved", "unsolvable", "unknown"]
    cost: int | None = None
    moves: list[str] | None = None
    score: int | None = None
    """Of `moves` or `best`, in a spec with a score."""
    optimal: bool | None = None
    """Whether it is proved that no solution is better."""
    shortest: bool | None = None
    """Whether it is proved that no solution of that cost has fewer moves."""
    reason: str | None = None
    """The proof that there is no solution, in words."""
    lower_bound: int | None = None
    """No solution costs less."""
    limit: Limit | None = None
    upper_bound: int | None = None
    """The cost of `best`."""
    best: list[str] | None = None
    """The best solution that was found before a limit."""

    def _repr_svg_(self) -> str | None:
        if self.moves is None:
            return None
        try:
            return self.level.picture(";".join(self.moves))
        except Error:
            # A notebook shows the text of what is too large to draw.
            return None


@dataclass(frozen=True)
class Counts:
    """What `Level.explore` found. After a limit, the counts are those so far."""

    status: Literal["complete", "unknown"]
    states: int
    layers: list[int]
    """How many states are 0, 1, 2… moves from the start."""
    goals: int
    limit: Limit | None = None

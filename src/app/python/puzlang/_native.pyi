from os import PathLike
from typing import final

from ._results import Answer, Counts

__all__ = ["VERSION", "Level", "Move", "Spec", "restore_spec", "run_command_line"]

VERSION: str

@final
class Spec:
    """The rules of a puzzle, checked and ready to run. Specs with the same text are equal."""

    @staticmethod
    def parse(text: str) -> Spec:
        """Read a spec from its text."""
    @staticmethod
    def open(path: str | PathLike[str]) -> Spec:
        """Read a `.puz` file. Paths in `use` are relative to it."""
    @staticmethod
    def bundled(name: str) -> Spec:
        """One of the specs that `puz list` shows."""
    @property
    def title(self) -> str | None:
        """What its `puzzle` statement calls it."""
    def levels(self) -> list[Level]:
        """The spec's own levels. A mistake in any of them raises `Error`."""
    def read_levels(self, text: str) -> list[Level]:
        """The levels in the text of a level file. A mistake in any of them, or a text with none, raises `Error`."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Level:
    """A position of a puzzle: a level's start, or what moves have made of it.

    It never changes. Two are equal if they are the same state of the same level.
    """

    @property
    def spec(self) -> Spec:
        """The rules that it is played by."""
    @property
    def name(self) -> str | None:
        """The title beside it in its file."""
    @property
    def board(self) -> list[str]:
        """The lines of its drawing."""
    @property
    def counters(self) -> dict[str, int]:
        """Each counter's value, by its name."""
    @property
    def is_goal(self) -> bool:
        """Whether it meets the spec's goal."""
    @property
    def score(self) -> int | None:
        """Its score, if it is solved in a spec that has one."""
    @property
    def state(self) -> str:
        """The state with all that its drawing hides, in JSON, as `puz --state` takes it."""
    def with_state(self, state: str) -> Level:
        """The same level in another state, given in JSON."""
    def moves(self) -> list[Move]:
        """The legal moves."""
    def apply(self, moves: str) -> Level:
        """The position after some moves, written as for `puz apply`. An illegal one raises `Error`."""
    def solve(
        self,
        *,
        timeout: float | None = None,
        max_states: int | None = None,
        max_memory: int | None = None,
        threads: int | None = None,
        any: bool = False,
    ) -> Answer:
        """Find an optimal solution, or prove that there is none. With `any`, stop at the first solution.

        `timeout` is in seconds, and `max_memory` in bytes. A limit that is reached gives the status "unknown".
        """
    def explore(
        self,
        *,
        timeout: float | None = None,
        max_states: int | None = None,
        max_memory: int | None = None,
        threads: int | None = None,
    ) -> Counts:
        """Count the states that can be reached. The limits are as for `solve`."""
    def picture(self, moves: str = "") -> str:
        """The board as SVG, and after it the board after each of the moves."""
    def _repr_svg_(self) -> str | None: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Move:
    """A legal move."""

    @property
    def text(self) -> str:
        """As `Level.apply` and `puz apply` read it."""
    @property
    def cost(self) -> int:
        """What it adds to the cost of a solution."""
    @property
    def result(self) -> Level:
        """Where it leads."""

def restore_spec(saved: str) -> Spec: ...
def run_command_line(arguments: list[str]) -> int: ...

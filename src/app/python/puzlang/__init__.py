"""A small language for move puzzles, and its optimal solver.

>>> level = Spec.bundled("string-swap").levels()[0]
>>> level.solve(timeout=5.0).moves
['step left at 1,4', 'hop left at 1,3']
"""

from ._native import VERSION, Level, Move, Spec
from ._results import Answer, Counts, Error, Problem

__all__ = ["Answer", "Counts", "Error", "Level", "Move", "Problem", "Spec"]
__version__ = VERSION

"""What pickles of specs and levels call. Stored pickles name these functions, so they stay as they are."""

from functools import lru_cache

from ._native import Level, Spec, restore_spec

# A worker process is sent many positions of the same few levels, and reads the text of each once.
_REMEMBERED = 16


@lru_cache(maxsize=_REMEMBERED)
def spec(saved: str) -> Spec:
    return restore_spec(saved)


@lru_cache(maxsize=_REMEMBERED)
def _starts(rules: Spec, text: str | None) -> list[Level]:
    return rules.levels() if text is None else rules.read_levels(text)


def level(rules: Spec, text: str | None, index: int, state: str) -> Level:
    return _starts(rules, text)[index].with_state(state)

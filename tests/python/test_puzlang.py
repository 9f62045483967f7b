"""The installed package, as a program uses it."""

import doctest
import json
import pickle
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

import puzlang
from puzlang import Spec

PUZ = Path(sys.executable).with_name("puz")
# Far too large to solve or to count.
ENDLESS = "a" * 20 + "_" + "b" * 20 + "\n" + "b" * 20 + "_" + "a" * 20


def puz(*arguments):
    run = subprocess.run([PUZ, *arguments, "--json"], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_the_examples_do_what_the_docs_say():
    page = Path(__file__).parents[2] / "docs/python.md"
    examples = doctest.DocTestParser().get_doctest(page.read_text().replace("```", ""), {}, page.name, None, 0)
    for result in doctest.DocTestRunner().run(examples), doctest.testmod(puzlang):
        assert result.attempted > 0
        assert result.failed == 0


@pytest.mark.parametrize("name", [spec["name"] for spec in puz("list")])
def test_moves_are_those_of_the_command(name):
    level, dice = Spec.bundled(name).levels()[0], random.Random(1)
    for _ in range(3):
        level = dice.choice([move.result for move in level.moves()] or [level])

    found = {move.text: (move.cost, move.result.board, move.result.is_goal) for move in level.moves()}
    listed = puz("moves", name, "--state", level.state)
    wanted = {move["move"]: (move["cost"], move["board"], move["goal"]) for move in listed}
    assert all(wanted[text] == outcome for text, outcome in found.items())
    # A body that is moved by any of its pieces may be listed once.
    assert all(outcome in found.values() for outcome in wanted.values())
    assert all(level.apply(move.text) == move.result for move in level.moves())


def test_an_answer_has_the_fields_of_the_json():
    for name, text, options, flags in [
        ("pancakes", "2413", {}, []),
        ("pancakes", "2413", {"any": True}, ["--any"]),
        ("sliding-tiles", "2 1\n3 .", {}, []),
    ]:
        answer = Spec.bundled(name).read_levels(text)[0].solve(**options)
        [record] = puz("solve", name, "--board", text, *flags)
        del record["level"], record["name"]
        assert {key: value for key, value in vars(answer).items() if value is not None and key != "level"} == record


def test_a_limit_gives_unknown():
    [level] = Spec.bundled("string-swap").read_levels(ENDLESS)
    for result in level.solve(max_states=100), level.explore(max_states=100):
        assert (result.status, result.limit) == ("unknown", "max-states")
    with pytest.raises(ValueError, match="timeout"):
        level.solve(timeout=-1)


def test_levels_are_equal_only_as_the_same_state_of_the_same_level():
    spec = Spec.bundled("string-swap")
    level, other_target = spec.read_levels("ab_\n_ab")[0], spec.read_levels("ab_\n_ba")[0]
    assert len({level, Spec.bundled("string-swap").read_levels("ab_\n_ab")[0]}) == 1
    assert level not in (other_target, level.moves()[0].result, "ab_")
    with pytest.raises(AttributeError):
        level.board = ["_ab"]


def test_a_pickle_needs_none_of_the_files(tmp_path):
    (tmp_path / "rules.puz").write_text('use "teleports"\ncounter steps 0..9\nafter once set steps = steps + 1\n')
    (tmp_path / "game.puz").write_text('use "rules.puz"\nuse "./rules.puz"\n')
    level = Spec.open(tmp_path / "game.puz").read_levels("@..>\n\n@>.")[1].apply("right")
    saved = pickle.dumps(level)
    for path in tmp_path.iterdir():
        path.unlink()

    restored = pickle.loads(saved)
    assert (restored, hash(restored), restored.is_goal, restored.counters) == (level, hash(level), True, {"steps": 1})


def test_mistakes_are_errors_with_their_places():
    with pytest.raises(puzlang.Error, match="did you mean `Hero`") as caught:
        Spec.parse('piece Hero "@"\nmove walk: slide Heor')
    [problem] = pickle.loads(pickle.dumps(caught.value)).problems
    assert (problem.code, problem.line, problem.column) == ("unknown-name", 2, 18)

    sokoban = Spec.bundled("sokoban")
    dividing = Spec.parse("counter n 0..9\nmove m fixed: set n = 1 / n\nlevel:").levels()[0]
    for code, call in {
        "unknown-spec": lambda: Spec.bundled("sokobon"),
        "file": lambda: Spec.open("nowhere.puz"),
        "no-level": lambda: sokoban.read_levels("hello"),
        "illegal-move": lambda: sokoban.read_levels("#@$.#")[0].apply("left"),
        "arithmetic": dividing.moves,
        "no-goal": dividing.solve,
    }.items():
        with pytest.raises(puzlang.Error) as caught:
            call()
        assert caught.value.problems[0].code == code


@pytest.mark.parametrize("search", ["solve", "explore"])
def test_another_thread_runs_during_a_search_and_ctrl_c_ends_it(search):
    [level] = Spec.bundled("string-swap").read_levels(ENDLESS)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(level, search)(threads=1)
    signal.signal(signal.SIGINT, handler)


def test_a_notebook_gets_pictures():
    level = Spec.bundled("string-swap").levels()[0]
    start, solution = (" ".join(ElementTree.fromstring(one._repr_svg_()).itertext()) for one in (level, level.solve()))
    assert "two hops" in start
    assert "hop left" in solution
    assert "hop left" not in start


def test_the_command_keeps_its_exit_statuses():
    assert subprocess.run([PUZ, "solve", "nowhere"], capture_output=True, check=False).returncode == 2

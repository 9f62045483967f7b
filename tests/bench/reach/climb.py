#!/usr/bin/env python3
"""Climbs ladders of classic puzzles beside a specialist for each, and prints a Markdown table.

A level gets one thread, and ten times the specialist's time or five seconds. A ladder ends at two misses in a row.
The group `kin` solves the specs in that folder: the same puzzles in other words, and their relatives.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PUZ = ROOT / "target" / "release" / "puz"
# Added to both sides of a ratio, so that it never compares two start-ups.
START_UP = 0.02


@dataclass
class Rung:
    spec: str | Path
    levels: Path
    number: int

    def optimum(self) -> int:
        return int(self.levels.with_suffix(".answers").read_text().split()[self.number - 1])


@dataclass
class Ladder:
    name: str
    group: str
    spec: str
    levels: str = ""
    pick: list[int | str] = field(default_factory=list)
    solver: str = ""
    seconds: float = 5
    public: bool = False

    def own_spec(self) -> str | Path:
        return HERE / self.spec if self.spec.endswith(".puz") else self.spec

    def rungs(self, folder: Path) -> list[Rung]:
        if "*" in self.spec:
            specs = [folder / self.spec.replace("*", str(name)) for name in self.pick]
            return [Rung(spec, spec.with_suffix(".txt"), 1) for spec in specs]
        levels = folder / self.levels
        count = len(levels.with_suffix(".answers").read_text().split())
        return [Rung(self.own_spec(), levels, int(number)) for number in self.pick or range(1, count + 1)]


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False).stdout
    return time.perf_counter() - start, output


def solve(*arguments: object) -> tuple[float, list[dict[str, Any]]]:
    seconds, output = timed(PUZ, "solve", *arguments, "--json")
    return seconds, [json.loads(line) for line in output.splitlines()]


def specialist(name: str, scratch: Path) -> Path:
    program = scratch / name
    if not program.exists():
        source = HERE / name / "solve.cpp"
        subprocess.run(["g++", "-O2", "-march=native", "-std=c++17", "-I", HERE, source, "-o", program], check=True)
    return program


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def climb(ladder: Ladder, folder: Path, scratch: Path) -> list[float]:
    """Gives the ratio of the times on each rung that was climbed."""
    rungs, misses = ladder.rungs(folder), 0
    times: list[tuple[float, float]] = []
    for rung in rungs:
        theirs = timed(specialist(ladder.solver, scratch), rung.levels, rung.number)[0] if ladder.solver else 0
        limits = ["--threads", 1, "--timeout", f"{max(ladder.seconds, 10 * theirs):.2f}s", "--max-memory", "4G"]
        ours, [found] = solve(rung.spec, rung.levels, "--level", rung.number, *limits)
        misses = misses + 1 if found["status"] == "unknown" else 0
        if misses == 2:
            break
        if misses == 0:
            if found.get("cost", -1) != rung.optimum():
                sys.exit(f"{ladder.name}, level {rung.number}: the answers differ")
            times.append((ours, theirs))
    ratios = [(ours + START_UP) / (theirs + START_UP) for ours, theirs in times if theirs]
    ours, theirs = max(times, default=(0, 0))
    beside = [f"{theirs:.2f} s", f"{statistics.geometric_mean(ratios):.1f}"] if ratios else ["", ""]
    row(ladder.name, f"{len(times)} of {len(rungs)}", f"{ours:.2f} s", *beside)
    return ratios


def collect(ladder: Ladder, folder: Path) -> None:
    _, found = solve(ladder.own_spec(), folder / ladder.levels, "--any", "--timeout", f"{ladder.seconds}s")
    row(ladder.name, f"{sum(level['status'] == 'solved' for level in found)} of {len(found)}", "", "", "")


def kin() -> None:
    for spec in sorted((HERE / "kin").glob("*.puz")):
        seconds, [found] = solve(spec, "--threads", 1, "--timeout", "5s")
        row(spec.stem, f"{int(found['status'] != 'unknown')} of 1", f"{seconds:.2f} s", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", help="ladders of ladders.toml, or the groups cliffs, optimal, twists, any and kin")
    parser.add_argument("--inputs", type=Path, help="a folder with the public levels, as ladders.toml names them")
    options = parser.parse_args()
    tables = tomllib.loads((HERE / "ladders.toml").read_text())
    ladders = [Ladder(name, **table) for name, table in tables.items()]
    chosen = [one for one in ladders if {one.name, one.group} & set(options.names) and (options.inputs or not one.public)]
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    row("Ladder", "Levels", "puz, on its slowest", "The specialist, on that", "Ratio, geometric mean")
    row("---", *["--:"] * 4)
    ratios: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        for ladder in chosen:
            folder = options.inputs if ladder.public else HERE
            if ladder.group == "any":
                collect(ladder, folder)
            else:
                ratios += climb(ladder, folder, Path(scratch))
    if "kin" in options.names:
        kin()
    if ratios:
        print(f"\nGeometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times puz beside the hand-written solvers in by_hand.rs, and beside SPIN if it is installed. Prints Markdown.

Inputs are generated from fixed seeds. A folder given with --inputs replaces those that it has, under the names
king-large.txt, swap-25.txt, rush-hour.txt and korf100.txt; a microban.txt in it adds the Sokoban row.
"""
import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PUZ = ROOT / "target" / "release" / "puz"
GROUPS = ["solve", "explore", "shove", "rates", "others", "spin", "huge"]
Run = namedtuple("Run", "seconds mebibytes output")


def timed(command, stdin=os.devnull, folder=None):
    with open(stdin) as source, tempfile.TemporaryFile("w+") as sink:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdin=source, stdout=sink, stderr=subprocess.DEVNULL, cwd=folder)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - start
        sink.seek(0)
        return Run(seconds, usage.ru_maxrss / 1024, sink.read())


def best(command, stdin=os.devnull, folder=None):
    """The quickest of up to five runs, for as long as they take under four seconds together."""
    runs = []
    while len(runs) < 5 and sum(run.seconds for run in runs) < 4:
        runs.append(timed(command, stdin, folder))
    return min(runs)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings):
    print()
    row(*headings)
    row(*["---"] * len(headings))


class Bench:
    def __init__(self, scratch, inputs):
        self.scratch, self.inputs, self.ratios = scratch, inputs, []
        self.by_hand = scratch / "by_hand"
        subprocess.run(["rustc", "-O", "--edition", "2021", HERE / "by_hand.rs", "-o", self.by_hand], check=True)

    def write(self, name, text):
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def input(self, name, *maker):
        if self.inputs and (self.inputs / name).exists():
            return self.inputs / name
        with open(self.scratch / name, "w") as sink:
            subprocess.run(list(map(str, maker)), stdout=sink, stderr=subprocess.DEVNULL, check=True)
        return self.scratch / name

    def made(self, name, *arguments):
        return self.input(name, sys.executable, HERE / "make_inputs.py", *arguments)

    def race(self, name, ours, theirs, stdin=os.devnull, agree=lambda ours, theirs: ours.split() == theirs.split()):
        hand, one, all_cores = best([self.by_hand, *theirs], stdin), best([PUZ, *ours, "--threads", 1]), best([PUZ, *ours])
        if not (agree(one.output, hand.output) and agree(all_cores.output, hand.output)):
            sys.exit(f"{name}: the answers differ")
        ratio = all_cores.seconds / hand.seconds
        times = [f"{run.seconds:.2f} s" for run in (hand, one, all_cores)]
        row(name, *times, f"{one.seconds / hand.seconds:.2f}", f"{ratio:.2f}", f"{hand.mebibytes:.0f} MiB", f"{all_cores.mebibytes:.0f} MiB")
        return ratio

    def solve(self):
        frames, strings = self.made("king-large.txt", "king", 1, 50), self.made("swap-25.txt", "swap", 1, 20, 25)
        jams = self.input("rush-hour.txt", PUZ, "generate", "rush-hour", "--count", 300, "--min-cost", 10, "--seed", 1)
        fifteens = self.made("korf100.txt", "fifteen", 1, 100)
        unnumbered = self.write("fifteen.in", "".join(" ".join(line.split()[1:]) + "\n" for line in fifteens.read_text().splitlines()))
        for name, spec, levels, mode, stdin in [
            ("King frames, 50×50", "king", frames, "king", frames),
            ("String swaps, 25 cells", "string-swap", strings, "swap", strings),
            ("Rush Hour boards", "rush-hour", jams, "rush", jams),
            ("15-puzzles, tables included", HERE / "fifteen.puz", fifteens, "fifteen", unnumbered),
        ]:
            self.ratios.append(self.race(name, ["solve", spec, levels, "--brief"], [mode], stdin))

    def explore(self):
        same = lambda ours, theirs: json.loads(ours)["states"] == int(theirs.split()[0])
        string = "a" * 12 + "_" + "b" * 12
        ours = ["explore", "string-swap", "--board", string, "--target", string, "--json"]
        self.ratios.append(self.race("All of the 25-cell swap", ours, ["swap-explore", string], agree=same))
        ours = ["explore", "sliding-tiles", "--board", "1 2 3 4\n5 6 7 8\n9 10 11 .", "--json"]
        self.ratios.append(self.race("All of the 3×4 tiles", ours, ["tiles-explore", 3, 4], agree=same))

    def shove(self, side=16384):
        grid, ours, theirs = self.made(f"tilt-{side}.txt", "tilt", 1, side, side), self.scratch / "ours.txt", self.scratch / "theirs.txt"
        same = lambda *_: subprocess.run(["cmp", "-s", ours, theirs]).returncode == 0
        for digit, way in ("2", "down"), ("3", "left"):
            self.race(f"Shove {way}, {side:,}²", ["apply", "tilt", grid, "--moves", digit, "--output", ours], ["tilt", digit, grid, theirs], agree=same)
        for path in grid, ours, theirs:
            path.unlink()

    def huge(self):
        self.shove(65536)

    def rates(self):
        table("Explore", "States", "One thread, states a second", "All threads")
        tray = random.Random(1)
        cells = ["#" if tray.random() < 0.14 else "." for _ in range(144)]
        for glyph, cell in zip("RRRRBBBBO", tray.sample([at for at, glyph in enumerate(cells) if glyph == "."], 9)):
            cells[cell] = glyph
        swap = lambda half: ["string-swap", "--board", "a" * half + "_" + "b" * half, "--target", "?" * (2 * half + 1)]
        for name, level in [
            ("`marbles`, 12×12, 8 marbles", ["marbles", "--board", "\n".join("".join(cells[at : at + 12]) for at in range(0, 144, 12))]),
            ("`pancakes`, 9", ["pancakes", "--board", "123456789"]),
            ("`hanoi`, 9 discs, 4 pegs", ["hanoi", "--board", "987654321" + "\n........." * 3]),
            ("`vexed`, 5×8, 9 blocks", ["vexed", "--board", ".a.b..c.\n.#.#..#.\n..c.ab.a\n..#.##.#\nb...##.c"]),
            ("`string-swap`, 21 cells", swap(10)),
            ("`string-swap`, 25 cells", swap(12)),
            ("`string-swap`, 29 cells", swap(14)),
        ]:
            runs = [best([PUZ, "explore", *level, "--json", *threads]) for threads in (["--threads", 1], [])]
            states = json.loads(runs[0].output)["states"]
            row(name, f"{states:,}", *[f"{states / run.seconds / 1e6:.1f} M" for run in runs])

    def others(self):
        table("Work", "Result", "Time")
        pegs = self.write("pegs.puz", 'grid ragged\nvoid " "\npiece Peg "o"\nmove jump: [Peg Peg .] -> [. . Peg]\ngoal count(Peg) == 1 and Peg at (4, 4)\n')
        ice = self.write("ice.puz", 'piece Hero "@"\npiece Wall "#"\nmove skid: slide Hero until blocked\ngoal Hero at (rows, columns)\n')
        rink = random.Random(1)
        cells = "".join("#" if rink.random() < 0.12 else "." for _ in range(300 * 300))
        cells = "@" + cells[1:-1] + "."
        maze = self.write("ice.txt", "".join(cells[at : at + 300] + "\n" for at in range(0, len(cells), 300)))
        for name, level in [
            ("A small level, start to finish", ["king", "--level", 1]),
            ("The 14-15 puzzle", ["sliding-tiles", "--board", "1 2 3 4\n5 6 7 8\n9 10 11 12\n13 15 14 ."]),
            ("An ice maze, 300×300", [ice, maze]),
            ("English peg solitaire", [pegs, "--board", "  ooo\n  ooo\nooooooo\nooo.ooo\nooooooo\n  ooo\n  ooo"]),
        ]:
            run = best([PUZ, "solve", *level, "--json"])
            row(name, json.loads(run.output)["status"], f"{run.seconds * 1000:.0f} ms")
        run = best([PUZ, "generate", "rush-hour", "--count", 3, "--min-cost", 25, "--seed", 1])
        row("Rush Hour levels of 25 moves or more", f"{len(run.output.splitlines())} generated", f"{run.seconds:.1f} s")
        if self.inputs and (self.inputs / "microban.txt").exists():
            run = timed([PUZ, "solve", "sokoban", self.inputs / "microban.txt", "--timeout", "10s", "--brief"])
            answers = run.output.split()
            unsolved = ", ".join(str(number) for number, answer in enumerate(answers, 1) if answer == "?")
            row("Microban, fewest moves, 10 s a level", f"{len(answers) - answers.count('?')} of {len(answers)}; not {unsolved}", f"{run.seconds:.0f} s")

    def spin(self):
        if not shutil.which("spin"):
            return print("\nSPIN is not installed.")
        table("Explore", "SPIN", "puz, one thread")
        string = "a" * 10 + "_" + "b" * 10
        for name, model, level in [
            ("21-cell swap", [HERE / "swap.pml"], ["string-swap", "--board", string, "--target", string]),
            ("2×5 tiles", ["-DW=5", "-DH=2", HERE / "tiles.pml"], ["sliding-tiles", "--board", "1 2 3 4 5\n6 7 8 9 ."]),
        ]:
            subprocess.run(["spin", "-a", *model], cwd=self.scratch, check=True, stdout=subprocess.DEVNULL)
            subprocess.run("gcc -w -O2 -DBFS -DSAFETY -DNOREDUCE -DNOFAIR -DMEMLIM=4000 pan.c -o pan".split(), cwd=self.scratch, check=True)
            runs = best(["./pan", "-w23", "-E"], folder=self.scratch), best([PUZ, "explore", *level, "--threads", 1])
            row(name, *[f"{run.seconds:.2f} s, {run.mebibytes:.0f} MiB" for run in runs])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; the default is all but huge, which needs 17 GB of disk")
    parser.add_argument("--inputs", type=Path, help="a folder of level files")
    options = parser.parse_args()
    groups = options.groups or GROUPS[:-1]
    if set(groups) - set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.inputs and options.inputs.resolve())
        races = [group for group in ("solve", "explore", "shove", "huge") if group in groups]
        if races:
            table("Work", "By hand", "puz, one thread", "puz, all threads", "Ratio, one", "Ratio, all", "Memory by hand", "Memory, puz")
        for group in races + [group for group in groups if group not in races]:
            getattr(bench, group)()
        if bench.ratios:
            mean = math.exp(sum(map(math.log, bench.ratios)) / len(bench.ratios))
            print(f"\nGeometric mean of the {len(bench.ratios)} searches, all threads: {mean:.2f}")


if __name__ == "__main__":
    main()

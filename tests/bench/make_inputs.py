#!/usr/bin/env python3
"""Seeded benchmark inputs, on standard output.

    make_inputs.py king SEED COUNT [SIZE]     make_inputs.py swap SEED COUNT LENGTH     make_inputs.py tilt SEED ROWS COLUMNS
    make_inputs.py fifteen SEED COUNT
"""
import random
import sys


def corridors(rng, n):
    """A maze whose passages are two cells wide, with a few extra openings."""
    grid = [["*"] * n for _ in range(n)]
    rooms = (n + 1) // 3

    def carve(a, b):
        for r in range(3 * min(a[0], b[0]), 3 * max(a[0], b[0]) + 2):
            for c in range(3 * min(a[1], b[1]), 3 * max(a[1], b[1]) + 2):
                grid[r][c] = "o"

    seen, path = {(0, 0)}, [(0, 0)]
    while path:
        r, c = path[-1]
        near = [(a, b) for a, b in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)) if 0 <= a < rooms and 0 <= b < rooms]
        fresh = [room for room in near if room not in seen]
        if not fresh:
            path.pop()
            continue
        path.append(rng.choice(fresh))
        seen.add(path[-1])
        carve((r, c), path[-1])
    for _ in range(n * n // 4):  # one-cell gaps, which only the holes can use
        grid[rng.randrange(n)][rng.randrange(n)] = "o"
    return grid


def king(rng, count, n=50):
    for case in range(count):
        density = (0, 0.03, 0.08, 0.14, None)[case % 5]
        if density is None:
            grid = corridors(rng, n)
        else:
            grid = [["*" if rng.random() < density else "o" for _ in range(n)] for _ in range(n)]
        far = n - 2 if density is not None else 3 * ((n + 1) // 3 - 1)
        for r in (0, 1):
            for c in (0, 1):
                grid[r][c], grid[far + r][far + c] = "o", "X"
        for r, c in rng.sample([(r, c) for r in range(n) for c in range(n) if grid[r][c] == "o"], 2):
            grid[r][c] = "."
        print(n, n)
        print("\n".join(map("".join, grid)))
    print("0 0")


def swap(rng, count, length):
    letters = list(("ab" * length)[: length - 1] + "_")
    for _ in range(2 * count):
        rng.shuffle(letters)
        print("".join(letters))


def fifteen(rng, count):
    """Random solvable 15-puzzles whose goal has the blank first, each after its number."""
    for number in range(1, count + 1):
        while True:
            tiles = rng.sample(range(16), 16)
            inversions = sum(a > b > 0 for at, a in enumerate(tiles) for b in tiles[at + 1 :])
            if (inversions + tiles.index(0) // 4) % 2 == 0:
                break
        print(number, *tiles)


def tilt(rng, rows, columns):
    table = bytes(b"TE"[i % 3 > 0] for i in range(256))
    for _ in range(rows):
        sys.stdout.buffer.write(rng.randbytes(columns).translate(table) + b"\n")


if __name__ == "__main__":
    seed, *sizes = map(int, sys.argv[2:])
    {"king": king, "swap": swap, "tilt": tilt, "fifteen": fifteen}[sys.argv[1]](random.Random(seed), *sizes)

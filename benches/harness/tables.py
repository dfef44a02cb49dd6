"""Seeded tables."""

import numpy as np
import polars as pl


def tall_table(objects, seed=0):
    """16 uniform features of 2 to 12 values, 8 computed from two each, and 3 classes from 7."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 13, 16)
    rules = [(rng.choice(16, 2, replace=False), rng.integers(0, 6, (12, 12))) for _ in range(8)]
    deciding = rng.choice(24, 7, replace=False)
    scores = rng.integers(0, 100, (7, 12))
    columns = [rng.integers(0, size, objects, dtype=np.uint8) for size in sizes]
    columns += [rule.astype(np.uint8)[columns[a], columns[b]] for (a, b), rule in rules]
    y = sum(score[columns[j]] for j, score in zip(deciding, scores, strict=True)) % 3
    return np.array(columns).T, y


def wide_table(objects=100, features=5000, seed=0, values=12):
    """Uniform features of so many values, and two classes."""
    rng = np.random.default_rng(seed)
    return rng.integers(0, values, (objects, features)), np.arange(objects) % 2


def measured_table(objects, seed=0):
    """12 measurements with two decimals, and a class that three of them decide."""
    X = np.random.default_rng(seed).uniform(0, 10, (objects, 12)).round(2)
    return X, X[:, :3].sum(axis=1) > 15


def gappy_table(objects, seed=0):
    """`tall_table` with 5% of the values missing in every fourth feature."""
    X, y = tall_table(objects, seed)
    gaps = np.zeros(X.shape, bool)
    gaps[:, ::4] = np.random.default_rng(seed + 1).random((objects, 6)) < 0.05
    return np.ma.MaskedArray(X, gaps), y


def million_row_frames():
    """Seeded tables of a million rows, by the kind of their cells."""
    random, rows = np.random.default_rng(0), 1_000_000
    colours = pl.Series(["red", "green", "blue", "dark violet", "yellow", "light grey", "black"])
    kinds = {
        "digit": lambda: pl.Series(random.integers(0, 5, rows)),
        "word": lambda: colours.gather(random.integers(0, len(colours), rows)),
        "integer": lambda: pl.Series(random.integers(0, 10**6, rows)),
        "decimal": lambda: pl.Series(random.normal(50, 10, rows).round(2)),
        "float": lambda: pl.Series(random.random(rows)),
        "id": lambda: "P" + pl.Series(random.permutation(rows)).cast(pl.String),
    }
    for name, columns in {
        "small integers": ["digit"] * 20,
        "words": ["word"] * 20,
        "decimals": ["decimal"] * 10,
        "floats, all distinct": ["float"] * 10,
        "mixed, with an id": ["id", "integer", "float"] + ["digit", "word", "decimal"] * 4,
    }.items():
        yield name, pl.DataFrame({f"{kind}{i}": kinds[kind]() for i, kind in enumerate(columns)})

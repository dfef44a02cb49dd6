"""`basic_matrix` against a plain comparison of all pairs, and against known answers."""

import json
import os
import pickle
import random
import subprocess
import sys
from decimal import Decimal
from itertools import combinations

import numpy as np
import pytest
import testors
from hypothesis import given, settings
from hypothesis import strategies as st
from testors import ConflictError, InputError, basic_matrix, difference_matrix

from tests.support.oracles import compute_basic_rows

PATIENTS = [
    [1, 1, 0, 0],
    [1, 0, 1, 0],
    [0, 0, 1, 1],
    [1, 0, 1, 1],
    [0, 0, 1, 0],
    [0, 1, 1, 0],
    [0, 1, 1, 1],
]
DIAGNOSES = ["strep"] * 2 + ["flu"] * 5
CRITERIA = [
    lambda a, b: round(a) % 2 != round(b) % 2,
    lambda a, b: abs(a - b) > 1,
    lambda a, b: round(10 * (a + b)) % 3 == 0,
    lambda a, b: False,
]


def compare_all_pairs(X, y, missing="value", tolerance=None, criteria=None):
    """The row of each two objects of different classes."""

    def differ(j, a, b):
        if a is None or b is None:
            return {"value": a is not b, "match": False, "differ": True}[missing]
        if j in (criteria or {}):
            return a != b and criteria[j](a, b)
        distance = tolerance.get(j, 0) if isinstance(tolerance, dict) else tolerance or 0
        return abs(Decimal(str(a)) - Decimal(str(b))) > Decimal(str(distance))

    return {
        (a, b): tuple(int(differ(j, X[a][j], X[b][j])) for j in range(len(X[0])))
        for a, b in combinations(range(len(X)), 2)
        if y is None or y[a] != y[b]
    }


def assert_matrix_of_pairs(matrix, pairs):
    expected = compute_basic_rows([row for row in pairs.values() if any(row)])
    assert list(map(tuple, matrix.to_numpy().tolist())) == sorted(
        expected, key=lambda r: (sum(r), r)
    )
    assert matrix.skipped_pairs == sum(not any(row) for row in pairs.values())


@st.composite
def draw_case(draw):
    """A table with at least two classes, and a way to compare each feature."""
    rng = random.Random(draw(st.integers(0, 10**6)))
    objects, features = draw(st.integers(2, 30)), draw(st.integers(1, 6))
    pool = [None, None, 0, -0.0, 0.1, 0.2, 0.3, 0.4, 0.7, 1, 1.1, 2, 3, 4.5]
    values = [rng.sample(pool, rng.randint(1, 9)) for _ in range(features)]
    X = [[0] + [rng.choice(choices) for choices in values] for _ in range(objects)]
    y = draw(st.sampled_from([None, [0, 1, *(rng.randrange(3) for _ in X[2:])]]))
    criteria = draw(st.dictionaries(st.integers(1, features), st.sampled_from(CRITERIA)))
    amounts = st.sampled_from([0, 0.1, 0.3, 1, 10])
    others = st.sampled_from([j for j in range(features + 1) if j not in criteria])
    tolerance = draw(st.none() | amounts | st.dictionaries(others, amounts))
    missing = draw(st.sampled_from(["value", "match", "differ"]))
    return X, y, {"missing": missing, "tolerance": tolerance, "criteria": criteria}


@given(draw_case(), st.integers(1, 3))
@settings(max_examples=300)
def test_equals_all_pairs_under_every_criterion(case, threads):
    X, y, options = case
    pairs = compare_all_pairs(X, y, **options)
    assert list(map(tuple, difference_matrix(X, y, **options).tolist())) == list(pairs.values())
    matrix = basic_matrix(X, y, conflicts="ignore", threads=threads, **options)
    assert_matrix_of_pairs(matrix, pairs)
    if matrix.skipped_pairs:
        with pytest.raises(ConflictError) as caught:
            basic_matrix(X, y, **options)
        assert caught.value.pairs == [pair for pair, row in pairs.items() if not any(row)]
    else:
        assert basic_matrix(X, y, **options) == matrix


@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_skipped_pairs_of_many_blocks_equal_a_direct_count(missing_fraction):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 1000, (9000, 2)).astype(float), rng.integers(0, 2, 9000)
    X[rng.random(X.shape) < missing_fraction] = np.nan
    first, second = X[y == 0], X[y == 1]
    expected = sum(np.sum(~(np.abs(second - row) > 450).any(axis=1)) for row in first)
    matrix = basic_matrix(X, y, tolerance=450, missing="match", conflicts="ignore")
    assert matrix.skipped_pairs == expected


@given(draw_case(), st.data())
def test_confused_pairs_are_those_that_agree(case, data):
    X, y, options = case
    columns = data.draw(st.sets(st.sampled_from(range(len(X[0])))))
    pairs = compare_all_pairs(X, y, **options)
    expected = [pair for pair, row in pairs.items() if not any(row[j] for j in columns)]
    matrix = basic_matrix(X, y, conflicts="ignore", **options)
    assert matrix.confused(columns) == expected
    subset = matrix.confused(columns, limit=3)
    assert len(set(subset) & set(expected)) == len(subset) == min(3, len(expected))


@given(draw_case(), st.data())
def test_descriptors_of_one_class_and_of_one_object(case, data):
    X, y, options = case
    row = data.draw(st.integers(0, len(X) - 1))
    classes = y or range(len(X))
    pairs = compare_all_pairs(X, y, **options)

    of_class = basic_matrix(X, y, conflicts="ignore", of_class=classes[row], **options)
    assert_matrix_of_pairs(
        of_class, {p: r for p, r in pairs.items() if classes[row] in (classes[i] for i in p)}
    )
    of_object = basic_matrix(X, y, conflicts="ignore", of_object=row, **options)
    assert_matrix_of_pairs(of_object, {pair: r for pair, r in pairs.items() if row in pair})
    assert of_object.confused([]) == [pair for pair in pairs if row in pair]


def test_the_patients_of_the_paper():
    rows = ["".join(map(str, row)) for row in difference_matrix(PATIENTS, DIAGNOSES)]
    assert " ".join(rows) == "1111 0111 1110 1010 1011 1001 0001 1000 1100 1101"
    assert basic_matrix(PATIENTS, DIAGNOSES).to_numpy().tolist() == [[0, 0, 0, 1], [1, 0, 0, 0]]


def test_every_known_table(data):
    for entry in json.loads((data / "tables.json").read_text()):
        reading = {key: entry[key] for key in ("target", "ignore", "header") if key in entry}
        options = {key: entry[key] for key in ("missing", "conflicts", "tolerance") if key in entry}
        X, y = testors.read_table(data / "tables" / entry["file"], **reading)
        matrix = basic_matrix(X, y, **options)
        assert matrix.shape == (entry["rows"], entry["columns"]), entry
        assert matrix.skipped_pairs == entry.get("conflicting_pairs", 0), entry
        assert testors.count(matrix) == entry["count"], entry


@pytest.mark.parametrize("level", ["portable", "avx2", "avx512"])
def test_each_kernel_gives_the_same_matrix(level):
    script = (
        "import numpy, testors; rng = numpy.random.default_rng(0)\n"
        "X = rng.integers(0, 9, (1500, 8)); y = X[:, :3].sum(axis=1) % 3\n"
        "rows = testors.basic_matrix(X, y, tolerance={4: 1}).to_numpy().tolist()\n"
    )
    namespace = {}
    exec(script, namespace)
    run = subprocess.run(
        [sys.executable, "-c", script + "print(rows)"],
        env=os.environ | {"TESTORS_SIMD": level},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(run.stdout) == namespace["rows"]


def test_a_criterion_is_called_once_for_each_two_values():
    calls = []

    def differ(a, b):
        calls.append((a, b))
        return a.lower() != b.lower()

    X = {"word": ["b", "a", "A", None] * 500}
    matrix = basic_matrix(X, [0, 1, 1, 2] * 500, criteria={"word": differ})
    assert calls == [("A", "a"), ("A", "b"), ("a", "b")]
    assert matrix.to_numpy().tolist() == [[1]]


def test_an_error_in_a_criterion_names_the_values():
    with pytest.raises(ZeroDivisionError) as caught:
        basic_matrix([[0], [1]], criteria={0: lambda a, b: b / a > 2})
    assert caught.value.__notes__ == ["raised by the criterion for 0 on 0 and 1"]


def test_a_conflict_names_its_rows_and_the_options():
    with pytest.raises(ConflictError, match=r'rows 1 and 3 .*conflicts="ignore"') as caught:
        basic_matrix([[0], [1], [2], [1]], ["a", "a", "b", "b"])
    assert pickle.loads(pickle.dumps(caught.value)).pairs == [(1, 3)]


def test_billions_of_conflicts_are_counted_and_not_listed():
    X = np.zeros((100_000, 2))
    matrix = basic_matrix(X, conflicts="ignore")
    assert (matrix.shape, matrix.skipped_pairs) == ((0, 2), 100_000 * 99_999 // 2)
    with pytest.raises(ConflictError, match="at least 1,000 more pairs"):
        basic_matrix(X)
    with pytest.raises(InputError, match="limit="):
        matrix.confused([0])


def test_dense_conflicts_under_a_tolerance_are_counted_exactly():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 100, (3000, 3)), np.arange(3000) % 2
    matrix = basic_matrix(X, y, tolerance=30, conflicts="ignore")
    is_confused = (abs(X[::2, np.newaxis] - X[1::2]) <= 30).all(axis=2)
    assert (matrix.shape, matrix.skipped_pairs) == ((3, 3), is_confused.sum())


def test_the_matrix_describes_its_table():
    X = {
        "id": [f"n{i}" for i in range(20)],
        "mass": [i / 7 for i in range(20)],
        "odd": [i % 2 for i in range(20)],
        "note": [None] * 3 + ["x"] * 17,
    }
    matrix = pickle.loads(pickle.dumps(basic_matrix(X, X["odd"])))
    assert matrix.table == (20, 4, 2, 3, ("id", "mass"), ("mass",))
    assert matrix.confused(["odd"]) == []
    assert basic_matrix(X, tolerance=1).table == (20, 4, None, 3, ("id",), ())
    assert testors.BasicMatrix([[1]]).table is None


def test_progress_ends_at_the_basic_rows():
    reports = []
    basic_matrix(PATIENTS, DIAGNOSES, progress=reports.append)
    assert (reports[-1].phase, reports[-1].found, reports[-1].share) == ("reducing", 2, 1)


def test_an_interrupt_stops_the_reduction():
    def interrupt(progress):
        assert progress.share < 0.5
        raise KeyboardInterrupt

    X = np.random.default_rng(0).integers(0, 4, (100_000, 60))
    with pytest.raises(KeyboardInterrupt):
        basic_matrix(X, progress=interrupt)


def test_a_basic_matrix_past_the_limit_is_rejected(monkeypatch):
    monkeypatch.setattr("testors.limits.MAX_TABLE_MATRIX_BYTES", 8)
    with pytest.raises(InputError, match="grown past the limit"):
        basic_matrix(PATIENTS, DIAGNOSES)


def test_a_difference_matrix_past_the_limit_is_rejected():
    with pytest.raises(InputError, match="4,999,950,000 rows"):
        difference_matrix(np.zeros((100_000, 1)))


def test_a_plain_matrix_has_no_objects_to_confuse():
    with pytest.raises(InputError, match="no objects"):
        testors.BasicMatrix([[1]]).confused([0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": "skip"}, "missing must be 'value' or 'match' or 'differ', not 'skip'"),
        ({"conflicts": True}, "conflicts must be"),
        ({"threads": 0}, "threads must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"tolerance": -1}, "at least 0, not -1"),
        ({"tolerance": float("nan")}, "not nan"),
        ({"tolerance": float("inf")}, "not inf"),
        ({"tolerance": True}, "not True"),
        ({"tolerance": "0.1"}, "not '0.1'"),
        ({"tolerance": {"m": 1}}, "no column 'm'"),
        ({"tolerance": {"word": 1}}, "'word' contains the non-numeric value 'a'"),
        ({"tolerance": {"n": 1}, "criteria": {"n": max}}, "both a tolerance and a criterion"),
        ({"criteria": max}, "must map names"),
        ({"criteria": {"n": 1}}, "must be a function"),
        ({"criteria": {"m": max}}, "no column 'm'"),
        ({"criteria": {"n": lambda a, b: b - a}}, "for 1 and 5 it returned 4"),
        ({"criteria": {"n": lambda a, b: None}}, "it returned None"),
        ({"of_class": "z"}, "no class 'z'; the classes are 'x', 'y'"),
        ({"of_object": 2}, "from 0 to 1, not 2"),
        ({"of_object": 0, "of_class": "x"}, "not both"),
    ],
)
def test_bad_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        basic_matrix({"n": [1, 5], "word": ["a", "b"]}, ["x", "y"], **options)


def test_a_tolerance_that_applies_to_nothing_is_rejected():
    with pytest.raises(InputError, match="there are none"):
        basic_matrix([["a"], ["b"]], tolerance=0.5)
    with pytest.raises(InputError, match=r"numbers as strings, such as '1\.0'"):
        basic_matrix([["1.0"], ["1.1"]], tolerance=0.5)


@pytest.mark.parametrize("tolerance", [0.5, {"mass": 0.5}, {...: 0.5, "n": 1}])
def test_a_string_among_measurements_does_not_disable_a_tolerance(tolerance):
    X = {"mass": ["70.5", "about 70", "70.6"], "n": [1, 5, 9]}
    with pytest.raises(InputError, match="'mass' contains the non-numeric value 'about 70'"):
        basic_matrix(X, tolerance=tolerance)
    assert basic_matrix(X, tolerance={"mass": 0, ...: 4}).to_numpy().tolist() == [[1, 0]]


def test_a_tolerance_skips_codes():
    X = {"doors": ["2", "3", "5more"], "zip": ["007", "100", "101"], "n": [1, 1.1, 1.2]}
    assert basic_matrix(X, tolerance=0.5).to_numpy().tolist() == [[1, 1, 0]]
    with pytest.raises(InputError, match="'doors' contains the non-numeric value '5more'"):
        basic_matrix(X, tolerance=1)


def test_the_class_column_in_x_is_rejected():
    import polars as pl

    table = pl.DataFrame({"a": [1, 2, 3], "kind": ["x", "y", "x"]})
    with pytest.raises(InputError, match="class column 'kind' is also in X"):
        basic_matrix(table, table["kind"])
    with pytest.raises(InputError, match="returns both X and y"):
        basic_matrix((table, table["kind"]))


def test_a_criterion_on_too_many_values_is_rejected():
    with pytest.raises(InputError, match="6,000 distinct values"):
        basic_matrix({"n": range(6000)}, criteria={"n": max})

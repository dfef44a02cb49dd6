"""`read_matrix` and `write_matrix`."""

import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from testors import BasicMatrix, InputError, limits, read_matrix, write_matrix
from testors.errors import LimitError

from tests.io.test_result_files import UNSAFE_NAMES

ROWS = [[1, 1, 0, 0, 0, 1], [0, 1, 1, 0, 1, 0], [0, 0, 0, 1, 1, 1]]
PLAIN = "1 1 0 0 0 1\n0 1 1 0 1 0\n0 0 0 1 1 1\n"
CSV = PLAIN.replace(" ", ",")
BOL = "3\n6\n" + PLAIN
DAT = "1 2 6\n2 3 5\n4 5 6\n"
SETS = [[1, 2, 6], [2, 3, 5], [4, 5, 6]]
NAMED_SETS = "a b f\nb c e\nd e f\n"
FINDMINHS = "8 3\n2 0 1\n2 4 5\n3 1 6 7\n"
TEXT_FORMATS = ["bol", "dat", "plain", "sets", "hgr", "findminhs", "json"]


@pytest.fixture
def read_content(tmp_path):
    def read_content(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrix(tmp_path / name, **options)

    return read_content


def encode_npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def add_row_labels(text, template):
    return "".join(template.format(i) + line for i, line in enumerate(text.splitlines(True)))


def shorten_id(value):
    return str(value)[:20]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bol", BOL),
        ("a.BOL", BOL.strip()),
        ("a.bol", BOL.replace("3\n6", "3 6").replace("\n", " \r\n\r\n")),
        ("a.bol", BOL.replace(" ", "\t").replace("\n", "\r")),
        ("a.bol", BOL.encode("utf-8-sig")),
        ("a.bol", BOL.encode("utf-16")),
        ("a.bol", "# title\n3 # rows\n6 % columns\n" + PLAIN),
        ("a.bol", "3,,,,,\n6,,,,,\n" + CSV),
        ("a.bol.gz", gzip.compress(BOL.encode())),
        ("a.dat", DAT),
        ("a.dat", "\n 6,2, 1\r\n\r\n2\t3\t5 \r4 5 6"),
        ("a.dat", "# three sets\n1 2 6 # first\n% second\n2 3 5\n4 5 6"),
        ("a.dat", "1 2 2 6\n2 3 5\n4 5 6 4\n"),
        ("a.dat", DAT.replace(" ", ":")),
        ("a.dat", "1:2 6\n2 3 5\n4:5:6"),
        ("a.dat", DAT.replace(" ", "; ")),
        ("a.dat", DAT.replace("\n", ";\n")),
        ("a.dat", "c sample\np hs 6 3\n" + DAT),
        ("a.plain", PLAIN),
        ("a.plain", PLAIN.replace(" ", "")),
        ("a.plain", CSV),
        ("a.plain", PLAIN.replace(" ", ";")),
        ("a.plain", PLAIN.replace("0", "0.00e+00").replace("1", "1.00e+00")),
        ("a.plain", CSV.replace("0", "FALSE").replace("1", "TRUE")),
        ("a.txt", "# three rows\n" + PLAIN.replace("\n", " # row\n")),
        ("a.txt", BOL),
        ("a.txt", "3 6\n" + PLAIN.replace(" ", "")),
        ("a.txt", "1 2 3 4 5 6\n" + PLAIN),
        ("a.txt", add_row_labels(PLAIN, "r{} ")),
        ("a.csv", CSV.replace("\n", ",\r\n") + ",,,,,,\r\n"),
        ("a.hgr", "c sample\np hs 6 3\n1 2 6\nc more\n2 3 5\n4 5 6\n"),
        ("a.hgr", "% hMETIS\n3 6\n" + DAT),
        ("a.json", json.dumps(SETS)),
        ("a.json", json.dumps({"title": "x", "sets": SETS}, indent=1).encode("utf-8-sig")),
        ("a.json", json.dumps(dict(zip("xyz", SETS, strict=True)))),
        ("a.json", json.dumps({"matrix": ROWS})),
        ("a.npy", encode_npy(np.array(ROWS, bool))),
        ("a.npy", encode_npy(np.asfortranarray(ROWS, ">f8"))),
    ],
    ids=shorten_id,
)
def test_read_matrix_accepts_each_notation(read_content, name, content):
    assert read_content(name, content) == BasicMatrix(ROWS, range(1, 7))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "a,b,c,d,e,f\n" + CSV),
        ("a.csv", "a; b; c; d; e; f;\r\n" + PLAIN.replace(" ", ";")),
        ("a.csv", ",a,b,c,d,e,f\n" + add_row_labels(CSV, "{},")),
        ("a.csv", '"","a","b","c","d","e","f"\n' + add_row_labels(CSV, '"{}",')),
        ("a.csv", "pair,a,b,c,d,e,f\n" + add_row_labels(CSV, "row {},")),
        ("a.txt", '"a" "b" "c" "d" "e" "f"\n' + add_row_labels(PLAIN, '"{}" ')),
        ("a.txt", "\ta\tb\tc\td\te\tf\n" + add_row_labels(PLAIN.replace(" ", "\t"), "{}\t")),
        ("a.txt", "# title\n   a  b c d e f\n" + add_row_labels(PLAIN, "r{} ")),
        ("a.dat", NAMED_SETS),
        ("a.dat", "# title\n" + NAMED_SETS.replace(" ", ", ").replace("\n", ",, # note\r\n\r\n")),
        ("a.sets", '"f" a b b\nb  c e\nd e f'),
        ("a.json", json.dumps([line.split() for line in NAMED_SETS.splitlines()])),
        ("a.json", json.dumps({"names": list("abcdef"), "matrix": ROWS})),
    ],
    ids=shorten_id,
)
def test_read_matrix_keeps_column_names(read_content, name, content):
    assert read_content(name, content) == BasicMatrix(ROWS, "abcdef")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "week 1,week 0\n1,0\n", ("week 1", "week 0")),
        ("a.csv", "0,1,2\n1,0,1\n", (0, 1, 2)),
        ("a.csv", "0,1\n1,0\n", (1, 2)),
        ("a.txt", "10\n01\n", (1, 2)),
        ("a.dat", "sore throat, fever\npump #2, fever\n", ("fever", "pump #2", "sore throat")),
        ("a.dat", "an\N{COMBINING TILDE}o x\naño y\n", ("año", "x", "y")),
        ("a.hgr", "p hs 3 1\n2\n", (1, 2, 3)),
        ("a.json", '{"num_nodes": 3, "edges": [[1]]}', (0, 1, 2)),
    ],
)
def test_read_matrix_infers_names(read_content, name, content, expected):
    assert read_content(name, content).names == expected


@pytest.mark.parametrize("numbers", [(0, 1, 2), (5, 63, 64), (1, 700, 5000), (0, 9, 4_000_000_000)])
def test_dat_numbers_are_column_names(read_content, numbers):
    matrix = read_content("a.dat", "{2} {0}\n{1} {2}\n".format(*numbers))
    assert matrix == BasicMatrix([[1, 0, 1], [0, 1, 1]], numbers)


@pytest.mark.parametrize(
    ("content", "message", "format", "expected_names"),
    [
        (FINDMINHS, 'format="findminhs"', "findminhs", tuple(range(8))),
        (FINDMINHS, 'format="dat"', "dat", tuple(range(9))),
        ("2 2 3\n3 3 2\n4 2 2\n2 3 4\n", 'format="csv"', "dat", (2, 3, 4)),
        ("2 3 4\n" * 6 + "2 2 3\n" * 7, 'format="csv"', "dat", (2, 3, 4)),
        (("3 4 5\n" + "3 3 4\n" * 3) * 3 + "3 4 5\n", 'format="csv"', "dat", (3, 4, 5)),
        ("2 2 500000\n" * 4, 'format="csv"', "dat", (2, 500000)),
        ("7: 2 3\n8: 3 4\n", "colons", "dat", (2, 3, 4, 7, 8)),
        ("2 3; 3 4", "semicolons", "dat", (2, 3, 4)),
        ("pump valve\npump 2\n", 'format="sets"', "sets", (2, "pump", "valve")),
        ("x y z\na b c\na d c\nb d c\n", "header", "sets", tuple("abcdxyz")),
        ("a, b\nc d\n", "spaces", "sets", ("a", "b", "c d")),
        (PLAIN, 'format="plain"', "plain", tuple(range(1, 7))),
        (BOL, 'format="bol"', "bol", tuple(range(1, 7))),
    ],
    ids=shorten_id,
)
def test_ambiguous_dat_requires_a_format(read_content, content, message, format, expected_names):
    with pytest.raises(InputError, match=message):
        read_content("a.dat", content)
    assert read_content("a.dat", content, format=format).names == expected_names


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bol", "", "a.bol: the file is empty"),
        ("a.bol", "2\n2\n1 0\r\n1\n", "line 4: expected 2 entries, and found 1"),
        ("a.bol", "2\n2\n1 0\n1 2\n", "line 4: .* found '2'"),
        ("a.bol", "1\n3\n10 1\n", "line 3: .* found '10'"),
        ("a.bol", "3\n2\n1 0\n", "says 3 rows, and there are 1"),
        ("a.bol", "a b\n", "line 1: expected the number of rows"),
        ("a.bol", "1 0 1\n0 1 1\n", 'format="plain"'),
        ("a.bol", f"{10**12}\n2\n1 0\n", "rows are more than the limit"),
        ("a.bol", f"1\n{10**12}\n1 0\n", "columns are more than the limit"),
        ("a.bol", "90000000\n90000\n1 0\n", "more than the limit of 1024 MiB"),
        ("a.dat", "110\n011\n101\n", 'format="plain"'),
        ("a.dat", "1 -2\n", "line 1: '-2' is not a column number.*format="),
        ("a.dat", "1 2\n\n2.5\n", "line 3: '2.5' is not"),
        ("a.dat", "9" * 20, "up to 19 digits"),
        ("a.dat", ",\n", "no rows"),
        ("a.dat", "# only a comment\n", "no rows"),
        ("a.dat", "{a, b}\n{b, c}\n", "may not be a name"),
        ("a.dat", " ".join(map(str, range(100_001))), "columns are more than the limit"),
        ("a.dat.gz", gzip.compress(DAT.encode())[:-6], "cut short|truncated"),
        ("a.txt", "1 0 x\n0 1 1\n", "line 1: .* found 'x'"),
        ("a.txt", "x 0 1\n0 1 1\n", "line 1: .* found 'x'"),
        ("a.txt", "1,0\n#N/A,1\n", "line 2: .* found '#N/A'"),
        ("a.txt", "1,,1\n,1,1\n", "line 1: an entry is empty"),
        ("a.txt", "1 0; 0 1", "mixes semicolons"),
        ("a.txt", "a,a\n1,0\n", "repeat"),
        ("a.txt", "a,b\n", "no rows"),
        ("a.txt", "a,b\n1,0,1\n", "line 2: expected 2 entries"),
        ("a.hgr", "p ds 3 1\n1 2\n", "starts with 'p hs"),
        ("a.hgr", "1 3 1\n5 1 2\n", "no weights"),
        ("a.hgr", "p hs 3 2\n1 2\n", "says 2 edges, and there are 1"),
        ("a.hgr", "p hs 3 1\n1 2\n3\n", "line 3: the header says 1 edges"),
        ("a.hgr", "p hs 3 1\n0 2\n", "line 2: vertex 0 is out of range"),
        ("a.hgr", f"p hs {10**18} 1\n1\n", "columns are more than the limit"),
        ("a.json", "[[1, 2],", "not valid JSON"),
        ("a.json", "[" * 10**5, "not valid JSON"),
        ("a.json", "[1, 2]", "expected a list of sets"),
        ("a.json", "[[1.5], [true]]", "a string or an integer, not 1.5"),
        ("a.json", "[[1, 0], [0, 1]]", '"matrix"'),
        ("a.json", '{"x": [1], "x": [2]}', "'x' repeats"),
        ("a.json", '{"names": ["a"], "sets": [["b"]]}', "not columns: 'b'"),
        ("a.json", '{"num_nodes": 1000000000000, "edges": []}', "more than the limit"),
        ("a.xyz", BOL, "does not identify a format"),
        ("a.npy", encode_npy(np.eye(3))[:-1], "not a complete .npy"),
        ("a.npy", encode_npy(np.array([[None]])), "not a complete .npy"),
        ("a.npy", encode_npy(np.eye(3) * 2), "only 0 and 1"),
        ("a.npy", encode_npy(np.ones(3)), "2 dimensions"),
    ],
    ids=shorten_id,
)
def test_read_matrix_error_names_the_cause(read_content, name, content, message):
    with pytest.raises(InputError, match=message):
        read_content(name, content)


def test_field_count_error_has_structured_attributes(read_content):
    with pytest.raises(InputError) as caught:
        read_content("a.bol", "2\n2\n1 0\n1\n")
    assert (caught.value.line, caught.value.expected, caught.value.actual) == (4, 2, 1)


def test_decompression_stops_at_the_limit(read_content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="larger than the limit of 1 MiB"):
        read_content("a.dat.gz", gzip.compress(b"1\n" * 2**20) * 500)


@pytest.mark.parametrize("format", [*TEXT_FORMATS, "csv"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 2), ("MAX_COLUMNS", 5)])
def test_every_parser_enforces_the_shape_limits(tmp_path, monkeypatch, format, limit, value):
    write_matrix(BasicMatrix(ROWS, "abcdef"), tmp_path / "a", format)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError):
        read_matrix(tmp_path / "a", format)


@pytest.mark.parametrize("format", TEXT_FORMATS)
@given(
    content=st.binary(max_size=30)
    | st.text("0112 ,;:\t\n\n\r#%\"'\\[]{}.-abcpé", max_size=40).map(str.encode),
    prefix=st.sampled_from([b"", b"", b"p hs 2 1\n", b"3 1\n", b"a,b\n", b'{"sets": [[', b"[["]),
)
def test_arbitrary_bytes_give_a_matrix_or_an_input_error(tmp_path, format, content, prefix):
    path = tmp_path / f"a.{format}"
    path.write_bytes(prefix + content)
    try:
        matrix = read_matrix(path, encoding="utf-8")
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert matrix.to_numpy().shape == (matrix.shape[0], len(matrix.names))


@given(
    row_count=st.integers(1, 6),
    column_count=st.sampled_from([1, 2, 3, 4, 8, 63, 64, 65, 128, 257, 1100]),
    seed=st.integers(0, 99),
)
def test_written_matrix_round_trips(tmp_path, row_count, column_count, seed):
    array = np.random.default_rng(seed).random((row_count, column_count)) < 0.4
    array[:, 0] |= ~array.any(axis=1)
    matrix = BasicMatrix(array, range(1, column_count + 1))
    is_used = matrix.to_numpy().any(axis=0)
    used = BasicMatrix(matrix.to_numpy()[:, is_used], (np.flatnonzero(is_used) + 1).tolist())
    expected = {
        **dict.fromkeys(["bol", "bol.gz", "plain", "npy", "npy.gz", "csv", "hgr"], matrix),
        **dict.fromkeys(["json", "json.gz"], matrix),
        **dict.fromkeys(["dat", "sets"], used),
        "findminhs": BasicMatrix(matrix.to_numpy()),
    }
    for extension, expected_matrix in expected.items():
        write_matrix(matrix, tmp_path / f"a.{extension}")
        assert read_matrix(tmp_path / f"a.{extension}") == expected_matrix, extension


@given(
    names=st.lists(
        st.sampled_from([*UNSAFE_NAMES, 0, 1, "true", "# a", "a # b", "%", "1.0", "a b"])
        | st.text(max_size=8),
        min_size=1,
        max_size=5,
        unique=True,
    ),
    extension=st.sampled_from(["csv", "sets", "json"]),
    is_one_row=st.booleans(),
)
def test_written_names_round_trip(tmp_path, names, extension, is_one_row):
    matrix = BasicMatrix(np.ones((1, len(names))) if is_one_row else np.eye(len(names)), names)
    write_matrix(matrix, tmp_path / f"a.{extension}")
    actual = read_matrix(tmp_path / f"a.{extension}")
    assert set(actual.names) == set(names)
    column_order = [actual.names.index(name) for name in names]
    assert actual.to_numpy()[:, column_order].tolist() == matrix.to_numpy().tolist()


@pytest.mark.parametrize("array", [np.zeros((0, 3)), np.zeros((1, 3)), np.zeros((1, 0))])
@pytest.mark.parametrize("name", ["a.bol", "a.json"])
def test_empty_matrix_or_row_requires_a_declared_shape(tmp_path, array, name):
    matrix = BasicMatrix(array, range(1, array.shape[1] + 1))
    with pytest.raises(InputError, match="cannot store"):
        write_matrix(matrix, tmp_path / "a.dat")
    write_matrix(matrix, tmp_path / name)
    assert read_matrix(tmp_path / name) == matrix
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_write_matrix_rejects_other_compressions(tmp_path):
    with pytest.raises(InputError, match=r"not as \.xz"):
        write_matrix(BasicMatrix(ROWS), tmp_path / "a.bol.xz")

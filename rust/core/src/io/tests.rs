//! Tests of the matrix parsers and the renderer.

use itertools::Itertools;

use super::*;
use crate::{BitMatrix, Control};

const LIMITS: Limits = Limits {
    max_rows: 20,
    max_columns: 200,
    max_matrix_bytes: 1 << 20,
    max_cells: 1000,
    max_cell_characters: 100,
};
const HYPERGRAPH: HypergraphLayout = HypergraphLayout {
    start: 0,
    vertex_count: 3,
    edge_count: 2,
    first_vertex: 0,
    has_size_prefix: true,
};

fn list_members(matrix: &BitMatrix) -> Vec<Vec<usize>> {
    matrix.iter().map(|row| bitset::iter_set_bits(row).collect()).collect()
}

fn make_labeled_parser(text: &str, is_matrix: bool) -> LabeledSetParser<'_> {
    LabeledSetParser { text, separator: b',', has_brackets: false, is_matrix, limits: LIMITS }
}

#[test]
fn parse_dense_accepts_each_notation() {
    for text in ["1 0 0 1 1\n", "1;0;0;1;1;", "# note\r\n10011 % note", "TRUE,0.0,False,1e0,1"] {
        let matrix =
            parse_dense(text.as_bytes(), DenseLayout::default(), LIMITS, &Control::new(None));
        assert_eq!(list_members(&matrix.unwrap()), [[0, 3, 4]], "{text}");
    }
}

#[test]
fn parse_dense_rejects_ambiguous_rows() {
    for text in ["1,,1", ",1", "1 0; 0 1", "1,0,0,0,1;1", "10 1", "1 01", "#N/A,1"] {
        let result =
            parse_dense(text.as_bytes(), DenseLayout::default(), LIMITS, &Control::new(None));
        assert!(matches!(result, Err(Error::Syntax { line: 1, .. })), "{text}");
    }
}

#[test]
fn parse_dense_skips_row_labels() {
    let layout = DenseLayout { has_row_labels: true, ..DenseLayout::default() };
    let text = b"row 1,1,0\n# note\n\"a,b\",0,1\n#3 1 1\n";
    let matrix = parse_dense(text, layout, LIMITS, &Control::new(None)).unwrap();
    assert_eq!(list_members(&matrix), [vec![0], vec![1], vec![0, 1]]);
}

#[test]
fn parse_bol_reports_the_field_count() {
    let result = parse_bol(b"2\n2\n1 0\n1\n", LIMITS, &Control::new(None));
    assert!(matches!(result, Err(Error::FieldCount { line: 4, expected: 2, actual: 1, .. })));
}

#[test]
fn parse_dat_joins_parts_of_different_widths() {
    let limits =
        Limits { max_rows: 1 << 20, max_columns: 5000, max_matrix_bytes: 1 << 30, ..LIMITS };
    // The numbers grow, so each part widens its rows. Only even numbers occur.
    let rows: Vec<Vec<usize>> = (0..4000).map(|row| (row..row + 200).collect()).collect();
    let format_row = |row: &Vec<usize>| row.iter().map(|column| 2 * column).join(" ");
    let text = rows.iter().map(format_row).join("\n");
    assert!(text.len() > 3 * MIN_CHUNK_BYTES);
    for threads in [1, 3] {
        let control = Control::new(Some(threads));
        let matrix = parse_dat(text.as_bytes(), limits, &control).unwrap();
        assert!(matrix.column_numbers.into_iter().eq((0..4199).map(|column| 2 * column)));
        assert!(list_members(&matrix.rows) == rows);
        assert!(!matrix.has_repeats);
        let repeating = parse_dat(format!("{text}\n1 2 1").as_bytes(), limits, &control);
        assert!(repeating.unwrap().has_repeats);
        let result = parse_dat(format!("{text}\n1 x").as_bytes(), limits, &control);
        assert!(matches!(result, Err(Error::Syntax { line: 4001, .. })));
    }
}

#[test]
fn parse_dat_maps_numbers_to_columns() {
    for last in [9, 70, 5000, 4_000_000_000] {
        let text = format!("% note\n{last}:0 0\n\n3;{last} # note");
        let matrix = parse_dat(text.as_bytes(), LIMITS, &Control::new(None)).unwrap();
        assert_eq!(matrix.column_numbers, [0, 3, last]);
        assert_eq!(list_members(&matrix.rows), [[0, 2], [1, 2]]);
    }
}

#[test]
fn parse_hypergraph_checks_the_declared_shape() {
    let parse =
        |text: &str| parse_hypergraph(text.as_bytes(), HYPERGRAPH, LIMITS, &Control::new(None));
    assert_eq!(list_members(&parse("2 0 2\nc note\n0\n").unwrap()), [vec![0, 2], vec![]]);
    for text in ["1 0\n", "1 0\n1 1\n1 2\n", "1 0\n1 3\n", "1 0\n2 1\n"] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn labeled_parser_keeps_quoted_separators_and_empty_sets() {
    let (parser, control) = (make_labeled_parser("a, 'b,\\'c'\n\n", false), Control::new(None));
    let expected = LabelIndex { labels: vec!["a", "'b,\\'c'"], adjacent_pairs: vec![(0, 1)] };
    assert_eq!(parser.index_labels(&control).unwrap(), expected);
    let columns = [("a".to_owned(), 1), ("'b,\\'c'".to_owned(), 0)];
    let sets = parser.parse_sets(2, &columns, &control).unwrap();
    assert_eq!(list_members(&sets), [vec![0, 1], vec![]]);
}

#[test]
fn parsers_respect_the_limits_on_arbitrary_text() {
    let alphabet: Vec<char> = "0011123  ,;:\n\n\r\t#%c'\"\\.é".chars().collect();
    let (control, mut state) = (Control::new(None), 1_u64);
    let mut next_index = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..20_000 {
        let length = next_index(40);
        let text: String = (0..length).map(|_| alphabet[next_index(alphabet.len())]).collect();
        let layout = DenseLayout { has_row_labels: length % 2 == 0, ..DenseLayout::default() };
        let parser = make_labeled_parser(&text, length % 2 == 0);
        let results = [
            parse_bol(text.as_bytes(), LIMITS, &control),
            parse_dense(text.as_bytes(), layout, LIMITS, &control),
            parse_dat(text.as_bytes(), LIMITS, &control).map(|matrix| matrix.rows),
            parse_hypergraph(text.as_bytes(), HYPERGRAPH, LIMITS, &control),
            parser.index_labels(&control).and_then(|index| {
                let labels = index.labels.iter().map(|&label| label.to_owned());
                parser.parse_sets(
                    index.labels.len(),
                    &labels.zip(0..).collect::<Vec<_>>(),
                    &control,
                )
            }),
        ];
        for matrix in results.iter().flatten() {
            assert_eq!(LIMITS.check_shape(matrix.row_count(), matrix.column_count()), Ok(()));
        }
    }
}

#[test]
fn renderer_matches_string_concatenation() {
    for (column_count, label_length) in [(3, 1), (70, 10), (70, 40), (300, 3), (5, 200)] {
        let labels: Vec<String> =
            (0..column_count).map(|i| format!("{i:0label_length$}")).collect();
        let members = [0, column_count / 2, column_count - 1];
        let expected = format!("[{}]\n[]\n", members.map(|column| &*labels[column]).join(", "));
        let [prefix, separator, suffix] = ["[", ", ", "]\n"].map(String::from);
        let style = LineStyle { labels: Some(labels), prefix, separator, suffix };
        let sets = [bitset::from_indices(column_count, members), bitset::empty(column_count)];
        let mut buffer = Vec::new();
        let end = Renderer::new(column_count, style).render(&sets.concat(), &mut buffer, 0);
        assert_eq!(str::from_utf8(&buffer[..end]), Ok(expected.as_str()));
    }
}

//! Bindings of the matrix parsers, the result parsers and the renderer of `testors_core::io`.

use std::cell::RefCell;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use testors_core::io::{
    self as core, DenseLayout, HypergraphLayout, LabeledSetParser, Limits, LineStyle,
};
use testors_core::{BasicMatrix, BitMatrix, Control, Error, Result, sets};

use crate::error::input_error;
use crate::interrupt::run_interruptible;
use crate::matrix::Matrix;
use crate::sets::SetList;

/// The size of a text, in bytes, from which parsing takes long enough to need interruption.
const MIN_INTERRUPTIBLE_BYTES: usize = 1 << 22;

/// The limits in a Python `ParserLimits`.
#[derive(Clone, Copy)]
pub struct ParserLimits(pub Limits);

impl<'py> FromPyObject<'_, 'py> for ParserLimits {
    type Error = PyErr;

    fn extract(limits: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let get_limit = |name| limits.getattr(name)?.extract();
        Ok(Self(Limits {
            max_rows: get_limit("max_rows")?,
            max_columns: get_limit("max_columns")?,
            max_matrix_bytes: get_limit("max_matrix_bytes")?,
            max_cells: get_limit("max_cells")?,
            max_cell_characters: get_limit("max_cell_characters")?,
        }))
    }
}

pub fn as_text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| Error::Input(format!("the text is not UTF-8: {error}")))
}

/// The syntax of a text of labeled sets. See [`LabeledSetParser`].
#[derive(Clone, Copy, FromPyObject)]
struct SetSyntax {
    separator: char,
    has_brackets: bool,
    is_matrix: bool,
}

/// The header of a hypergraph. See [`HypergraphLayout`].
#[derive(FromPyObject)]
struct HypergraphHeader {
    end: usize,
    vertex_count: usize,
    edge_count: usize,
    first_vertex: u64,
    has_size_prefix: bool,
}

/// Parses one UTF-8 text. Each `parse_*_matrix` method returns the basic matrix of its rows.
#[pyclass(frozen, module = "testors._core.io")]
struct TextParser {
    text: Py<PyBytes>,
    limits: Limits,
    threads: Option<usize>,
}

impl TextParser {
    /// Runs `parse` on the text without the GIL, and interruptibly if the text is large.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        parse: impl FnOnce(&[u8], &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let text = self.text.as_bytes(py);
        run_interruptible(py, self.threads, None, |control| {
            if text.len() < MIN_INTERRUPTIBLE_BYTES {
                return parse(text, control);
            }
            control.run_in_pool(|| parse(text, control))
        })
    }

    /// Runs `parse` on the text, and reduces the resulting rows to a basic matrix.
    fn parse_and_reduce(
        &self,
        py: Python<'_>,
        parse: impl FnOnce(&[u8], &Control) -> Result<BitMatrix> + Send,
    ) -> PyResult<Matrix> {
        self.run(
            py,
            |text, control| Ok(BasicMatrix::reduce(parse(text, control)?, control)?.into()),
        )
    }

    /// Returns the limits for a list of testors, whose length only the memory bounds.
    fn get_result_limits(&self) -> Limits {
        Limits { max_rows: usize::MAX, max_matrix_bytes: usize::MAX, ..self.limits }
    }

    fn build_set_parser<'a>(
        &self,
        text: &'a [u8],
        syntax: SetSyntax,
    ) -> Result<LabeledSetParser<'a>> {
        let SetSyntax { separator, has_brackets, is_matrix } = syntax;
        let limits = if is_matrix { self.limits } else { self.get_result_limits() };
        let (text, separator) = (as_text(text)?, separator as u8);
        Ok(LabeledSetParser { text, separator, has_brackets, is_matrix, limits })
    }
}

fn into_set_list(rows: BitMatrix) -> SetList {
    sets::SetList::from_words(rows.column_count(), rows.into_words()).into()
}

#[pymethods]
impl TextParser {
    #[new]
    #[pyo3(signature = (text, limits, threads = None))]
    fn new(text: Py<PyBytes>, limits: ParserLimits, threads: Option<usize>) -> Self {
        Self { text, limits: limits.0, threads }
    }

    fn parse_bol_matrix(&self, py: Python<'_>) -> PyResult<Matrix> {
        self.parse_and_reduce(py, |text, control| core::parse_bol(text, self.limits, control))
    }

    /// Returns the basic matrix of the rows of 0 and 1 from byte offset `start`.
    fn parse_dense_matrix(
        &self,
        py: Python<'_>,
        start: usize,
        column_count: Option<usize>,
        has_row_labels: bool,
    ) -> PyResult<Matrix> {
        let layout = DenseLayout { start, column_count, has_row_labels };
        self.parse_and_reduce(py, |text, control| {
            core::parse_dense(text, layout, self.limits, control)
        })
    }

    /// Returns the basic matrix of a `.dat` text, the number of each column in that text, and
    /// whether some line has a number twice.
    fn parse_dat_matrix(&self, py: Python<'_>) -> PyResult<(Matrix, Vec<u64>, bool)> {
        self.run(py, |text, control| {
            let matrix = core::parse_dat(text, self.limits, control)?;
            let basic = BasicMatrix::reduce(matrix.rows, control)?;
            Ok((basic.into(), matrix.column_numbers, matrix.has_repeats))
        })
    }

    fn parse_hypergraph_matrix(
        &self,
        py: Python<'_>,
        header: HypergraphHeader,
    ) -> PyResult<Matrix> {
        let HypergraphHeader { end, vertex_count, edge_count, first_vertex, has_size_prefix } =
            header;
        let layout = HypergraphLayout {
            start: end,
            vertex_count,
            edge_count,
            first_vertex,
            has_size_prefix,
        };
        self.parse_and_reduce(py, |text, control| {
            core::parse_hypergraph(text, layout, self.limits, control)
        })
    }

    /// Returns the basic matrix of the sets of labels. `label_columns` maps labels to columns.
    fn parse_labeled_matrix(
        &self,
        py: Python<'_>,
        syntax: SetSyntax,
        column_count: usize,
        label_columns: Vec<(String, usize)>,
    ) -> PyResult<Matrix> {
        self.parse_and_reduce(py, |text, control| {
            self.build_set_parser(text, syntax)?.parse_sets(column_count, &label_columns, control)
        })
    }

    /// Returns the distinct labels, and the index pairs of those that are adjacent in some line.
    #[allow(clippy::type_complexity)]
    fn index_labels(
        &self,
        py: Python<'_>,
        syntax: SetSyntax,
    ) -> PyResult<(Vec<String>, Vec<(usize, usize)>)> {
        self.run(py, |text, control| {
            let index = self.build_set_parser(text, syntax)?.index_labels(control)?;
            Ok((index.labels.into_iter().map(String::from).collect(), index.adjacent_pairs))
        })
    }

    /// Returns the sets of labels, in file order. `label_columns` maps labels to columns.
    fn parse_labeled_sets(
        &self,
        py: Python<'_>,
        syntax: SetSyntax,
        column_count: usize,
        label_columns: Vec<(String, usize)>,
    ) -> PyResult<SetList> {
        self.run(py, |text, control| {
            let parser = self.build_set_parser(text, syntax)?;
            parser.parse_sets(column_count, &label_columns, control).map(into_set_list)
        })
    }

    /// Returns the rows of 0 and 1 from offset `start`, as sets.
    fn parse_masks(&self, py: Python<'_>, start: usize, column_count: usize) -> PyResult<SetList> {
        let layout = DenseLayout { start, column_count: Some(column_count), has_row_labels: false };
        self.run(py, |text, control| {
            core::parse_dense(text, layout, self.get_result_limits(), control).map(into_set_list)
        })
    }
}

#[pyclass(frozen, module = "testors._core.io")]
struct Renderer(core::Renderer);

#[pymethods]
impl Renderer {
    #[new]
    #[pyo3(signature = (column_count, labels, separator, prefix = "", suffix = "\n"))]
    fn new(
        column_count: usize,
        labels: Option<Vec<String>>,
        separator: String,
        prefix: &str,
        suffix: &str,
    ) -> Self {
        let style = LineStyle { labels, prefix: prefix.into(), separator, suffix: suffix.into() };
        Self(core::Renderer::new(column_count, style))
    }

    /// Returns an upper bound on the length of a line, in bytes.
    #[getter]
    fn max_line_length(&self) -> usize {
        self.0.max_line_length()
    }

    /// Returns a line for each set at an index from `start` up to `stop`.
    fn render<'py>(
        &self,
        py: Python<'py>,
        sets: &SetList,
        start: usize,
        stop: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        if sets.0.column_count() != self.0.column_count() {
            return Err(input_error("the sets and the renderer have different numbers of columns"));
        }
        let mut buffer = BUFFER.take();
        let end = py.detach(|| {
            let chunks = sets.0.chunks(start..stop);
            chunks.fold(0, |offset, chunk| self.0.render(chunk, &mut buffer, offset))
        });
        let text = PyBytes::new(py, &buffer[..end]);
        BUFFER.set(buffer);
        Ok(text)
    }
}

#[pymodule(submodule)]
pub mod io {
    #[pymodule_export]
    use super::{Renderer, TextParser};
}

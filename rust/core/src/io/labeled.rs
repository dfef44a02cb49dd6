//! Sets written one per line, as the labels of their members.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::text_map::TextMap;
use super::{
    Limits, find_any_byte, find_line_end, find_next_line, map_line_ranges, quote_excerpt,
    syntax_error, try_reserve,
};
use crate::{BitMatrix, Control, Error, Result, bitset};

/// The distinct labels of a text, and the order in which its lines list them.
#[derive(Debug, PartialEq, Eq)]
pub struct LabelIndex<'a> {
    /// The labels in order of first occurrence, with their quotes.
    pub labels: Vec<&'a str>,
    /// Each `(i, j)` such that `labels[j]` directly follows `labels[i]` in some line.
    pub adjacent_pairs: Vec<(usize, usize)>,
}

#[derive(Default)]
struct IndexBuilder<'a> {
    labels: Vec<&'a str>,
    indices: TextMap<'a>,
    adjacent_pairs: FxHashSet<(u32, u32)>,
}

impl<'a> IndexBuilder<'a> {
    /// Returns the index of `label`, which is the next index if the label is new.
    #[inline(always)]
    fn add_label(&mut self, label: &'a str, source: &str) -> u32 {
        self.indices.get(label, source).unwrap_or_else(|| {
            self.indices.insert(label, self.labels.len() as u32);
            self.labels.push(label);
            self.labels.len() as u32 - 1
        })
    }

    #[inline(always)]
    fn add_pair(&mut self, pair: (u32, u32)) -> Result<()> {
        if !self.adjacent_pairs.contains(&pair) {
            self.adjacent_pairs.try_reserve(1).map_err(|_| Error::Memory)?;
            self.adjacent_pairs.insert(pair);
        }
        Ok(())
    }
}

/// Parses a text in which each line is a set. A label may be quoted, with backslash escapes.
pub struct LabeledSetParser<'a> {
    pub text: &'a str,
    /// An ASCII character. A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// Whether each set is enclosed in square brackets.
    pub has_brackets: bool,
    /// Whether the text is a matrix, which may have blank lines, empty cells and repeated members.
    /// In a list of testors, a blank line is the empty set.
    pub is_matrix: bool,
    pub limits: Limits,
}

impl<'a> LabeledSetParser<'a> {
    /// Returns the distinct labels. Their adjacent pairs are collected only for a list of testors.
    pub fn index_labels(&self, control: &Control) -> Result<LabelIndex<'a>> {
        let mut chunks = self.map_chunks(control, |range| self.index_chunk(range, control))?;
        let mut index = chunks.remove(0);
        for chunk in chunks {
            let indices: Vec<u32> =
                chunk.labels.iter().map(|label| index.add_label(label, self.text)).collect();
            for (first, second) in chunk.adjacent_pairs {
                index.add_pair((indices[first as usize], indices[second as usize]))?;
            }
        }
        self.limits.check_shape(0, index.labels.len())?;
        let pairs = index.adjacent_pairs.into_iter().map(|(i, j)| (i as usize, j as usize));
        Ok(LabelIndex { labels: index.labels, adjacent_pairs: pairs.collect() })
    }

    fn index_chunk(&self, range: Range<usize>, control: &Control) -> Result<IndexBuilder<'a>> {
        let mut index = IndexBuilder::default();
        self.visit_sets(range, control, |_, members| {
            let mut previous = None;
            for &label in members {
                let current = index.add_label(label, self.text);
                if index.labels.len() > self.limits.max_columns {
                    return self.limits.check_shape(0, index.labels.len());
                }
                if let Some(previous) = previous.replace(current).filter(|_| !self.is_matrix) {
                    index.add_pair((previous, current))?;
                }
            }
            Ok(())
        })?;
        Ok(index)
    }

    /// Returns a row for each set, where `label_columns` maps each label to its column.
    pub fn parse_sets(
        &self,
        column_count: usize,
        label_columns: &[(String, usize)],
        control: &Control,
    ) -> Result<BitMatrix> {
        let mut columns = TextMap::default();
        for (label, column) in label_columns.iter().filter(|&&(_, column)| column < column_count) {
            columns.insert(label, *column as u32);
        }
        let parse = |range| self.parse_chunk(range, column_count, &columns, control);
        let mut chunks = self.map_chunks(control, parse)?;
        let length: usize = chunks.iter().map(Vec::len).sum();
        self.limits.check_shape(length / bitset::count_words(column_count), column_count)?;
        let mut words = chunks.remove(0);
        for chunk in chunks {
            words.try_reserve_exact(chunk.len()).map_err(|_| Error::Memory)?;
            words.extend(chunk);
        }
        Ok(BitMatrix::from_words(column_count, words))
    }

    /// Returns the concatenated sets of the lines in `range`.
    fn parse_chunk(
        &self,
        range: Range<usize>,
        column_count: usize,
        columns: &TextMap,
        control: &Control,
    ) -> Result<Vec<u64>> {
        let (mut words, word_count) = (Vec::new(), bitset::count_words(column_count));
        self.visit_sets(range, control, |offset, members| {
            let start = words.len();
            self.limits.check_shape(start / word_count + 1, column_count)?;
            try_reserve(&mut words, word_count)?;
            words.resize(start + word_count, 0);
            let set = &mut words[start..];
            for label in members {
                let problem = match columns.get(label, self.text).map(|column| column as usize) {
                    Some(column) if self.is_matrix || !bitset::contains(set, column) => {
                        bitset::insert(set, column);
                        continue;
                    }
                    Some(_) => "repeats",
                    None => "is not a column",
                };
                let message = format!("{} {problem}", quote_excerpt(label.as_bytes()));
                return Err(syntax_error(self.text.as_bytes(), offset, message));
            }
            Ok(())
        })?;
        Ok(words)
    }

    /// Applies `parse` to consecutive ranges of whole lines, and returns the first error if any.
    fn map_chunks<T: Send>(
        &self,
        control: &Control,
        parse: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        map_line_ranges(self.text.as_bytes(), control, |range, _| parse(range))?
            .into_iter()
            .collect()
    }

    /// Calls `visit` with the offset and the labels of each set that starts in `range`.
    fn visit_sets(
        &self,
        range: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(usize, &[&'a str]) -> Result<()>,
    ) -> Result<()> {
        let (bytes, mut members, mut offset) = (self.text.as_bytes(), Vec::new(), range.start);
        while offset < range.end {
            control.check()?;
            let line_end = find_line_end(bytes, offset);
            let line = self.text[offset..line_end].trim();
            members.clear();
            if !line.is_empty() && self.split_line(line, &mut members).is_none() {
                return Err(syntax_error(bytes, offset, "this is not a list of column names"));
            }
            let is_skipped =
                (self.is_matrix && members.is_empty()) || (self.has_brackets && line.is_empty());
            if !is_skipped {
                visit(offset, &members)?;
            }
            offset = find_next_line(bytes, line_end);
        }
        Ok(())
    }

    /// Appends the labels of `line` to `members`, or returns `None` if the line is malformed.
    fn split_line(&self, line: &'a str, members: &mut Vec<&'a str>) -> Option<()> {
        let mut rest = if self.has_brackets {
            line.strip_prefix('[')?.strip_suffix(']')?.trim()
        } else {
            line
        };
        let tab = if self.separator == b' ' { b'\t' } else { self.separator };
        while !rest.is_empty() {
            let quoted_length = get_quoted_length(rest.as_bytes())?;
            let end = find_any_byte(rest.as_bytes(), quoted_length, [self.separator, tab]);
            let (label, has_separator) = (trim_end(&rest[..end]), end < rest.len());
            if !label.is_empty() {
                members.try_reserve(1).ok()?;
                members.push(label);
            }
            rest = trim_start(&rest[end + usize::from(has_separator)..]);
            // A missing label in a list of testors means that the file is damaged.
            if !self.is_matrix && (label.is_empty() || (has_separator && rest.is_empty())) {
                return None;
            }
        }
        Some(())
    }
}

/// Equals [`str::trim_start`], and decodes no character in the usual case.
#[inline(always)]
fn trim_start(text: &str) -> &str {
    if text.as_bytes().first().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_start() }
}

/// Equals [`str::trim_end`], and decodes no character in the usual case.
#[inline(always)]
fn trim_end(text: &str) -> &str {
    if text.as_bytes().last().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_end() }
}

/// Returns the length of the quoted string that starts `text`: 0 if none, `None` if unterminated.
fn get_quoted_length(text: &[u8]) -> Option<usize> {
    let Some(&quote @ (b'\'' | b'"')) = text.first() else { return Some(0) };
    let mut offset = 1;
    loop {
        match *text.get(offset)? {
            b'\\' => offset += 2,
            byte if byte == quote => return Some(offset + 1),
            _ => offset += 1,
        }
    }
}

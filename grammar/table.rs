//! Reads spirvgen's data tables: a row a line, cells between `|`, and `#` for a comment line.
//!
//! A line that starts with a space continues the row above.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Grammar};

/// A row of `N` cells, which remembers where it stands.
pub struct Row<const N: usize> {
    pub cells: [String; N],
    place: String,
}

impl<const N: usize> Row<N> {
    pub fn error(&self, problem: impl Display) -> Error {
        Error::at(&self.place, problem)
    }

    /// The index of the instruction that this row calls `name`.
    pub fn instruction(&self, grammar: &Grammar, name: &str) -> Result<usize, Error> {
        grammar.find(name).ok_or_else(|| {
            let set = name.split_once('.').and_then(|(set, _)| grammar.files_by_set.get(set));
            self.error(format_args!("{} has no instruction `{name}`", set.unwrap_or(&grammar.sets[0].file)))
        })
    }

    /// The instruction with a name, or the core ones that fit a pattern in which `*` stands for any text.
    pub fn matches(&self, grammar: &Grammar, pattern: &str) -> Result<Vec<usize>, Error> {
        if !pattern.contains('*') {
            return Ok(vec![self.instruction(grammar, pattern)?]);
        }
        let core = grammar.instructions.iter().enumerate().filter(|(_, instruction)| instruction.set == 0);
        let found: Vec<_> = core.filter(|(_, known)| fits(pattern, &known.name)).map(|(index, _)| index).collect();
        if found.is_empty() { Err(self.error(format_args!("no instruction fits `{pattern}`"))) } else { Ok(found) }
    }

    /// The instructions that one cell lists.
    pub fn instructions(&self, grammar: &Grammar, cell: usize) -> Result<Vec<usize>, Error> {
        let lists = self.cells[cell].split_whitespace().map(|pattern| self.matches(grammar, pattern));
        Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (start, end) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_circumfix(start, end);
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

/// The rows of a file, or of every file in a folder.
pub fn rows<const N: usize>(path: &Path) -> Result<Vec<Row<N>>, Error> {
    let mut rows = Vec::new();
    for file in if path.is_dir() { files(path)? } else { vec![path.to_owned()] } {
        let mut lines: Vec<(usize, String)> = Vec::new();
        for (index, line) in read(&file)?.lines().enumerate() {
            match lines.last_mut() {
                _ if line.trim().is_empty() || line.starts_with('#') => {}
                Some((_, above)) if line.starts_with(' ') => above.push_str(line),
                _ => lines.push((index + 1, line.to_owned())),
            }
        }
        for (number, line) in lines {
            let place = format!("{}:{number}", file.display());
            let cells: Vec<String> = line.split('|').map(|cell| cell.trim().to_owned()).collect();
            let miscount = |cells: Vec<_>| Error::at(&place, format_args!("found {} cells, needed {N}", cells.len()));
            rows.push(Row { cells: cells.try_into().map_err(miscount)?, place });
        }
    }
    Ok(rows)
}

/// The files in a folder, sorted so that the output is stable.
pub fn files(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let listing = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.map_err(|error| Error::in_file(directory, error))?;
    paths.sort();
    Ok(paths)
}

pub fn read(path: &Path) -> Result<String, Error> {
    let text = fs::read_to_string(path).map_err(|error| Error::in_file(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

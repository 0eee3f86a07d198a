//! The way back from a module's words to the text that they were assembled from.

use alloc::vec::Vec;

use crate::Error;

/// Where each instruction of an assembled module stands in its text. See [`assemble_with_map`](super::assemble_with_map).
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// Each instruction's offsets in bytes: in the binary, and in the text.
    pub(super) starts: Vec<(usize, usize)>,
}

impl SourceMap {
    /// The offset in the text of the instruction that holds this byte of the binary. The header has none.
    pub fn text_offset(&self, binary_offset: usize) -> Option<usize> {
        let after = self.starts.partition_point(|start| start.0 <= binary_offset);
        self.starts[..after].last().map(|start| start.1)
    }

    /// Turns an error about the binary into one that has its offset, line and column in `text`.
    pub fn locate(&self, error: Error, text: &str) -> Error {
        error.map_places(|place| place.offset = place.offset.and_then(|offset| self.text_offset(offset))).in_text(text)
    }
}

//! Joins modules into one, and resolves each import by the export of the same name.
//!
//! ```
//! use spirvgen::Module;
//! use spirvgen::link::Linker;
//!
//! let library: Module = r#"
//!     fn @square(%x: f32) -> f32 [LinkageAttributes "square" Export] { %y = FMul %x %x; ReturnValue %y }"#
//! .parse()?;
//! let program: Module = r#"
//!     fn @square(%x: f32) -> f32 [LinkageAttributes "square" Import]
//!     kernel @main(%out: ptr<CrossWorkgroup, f32>) { %y = FunctionCall @square 3; Store %out %y; Return }"#
//! .parse()?;
//! let linked = Linker::new().input("library", &library).input("program", &program).link()?;
//! assert_eq!(linked.functions().len(), 2);
//! # Ok::<(), spirvgen::Error>(())
//! ```

mod copy;
mod functions;
mod matching;
mod symbols;
mod whole_module;

use alloc::vec::Vec;

use crate::ir::{Module, Value};
use crate::{Error, Result};

/// The modules to link, and how.
///
/// The offsets in its errors and in the linked module count through all the inputs in turn.
/// [`locate`](Self::locate) takes an error back to one of them.
#[derive(Clone, Debug, Default)]
pub struct Linker<'a> {
    inputs: Vec<Input<'a>>,
    keeps_exports: bool,
    keeps_imports: bool,
}

#[derive(Clone, Copy, Debug)]
struct Input<'a> {
    name: &'a str,
    module: &'a Module,
    /// Where its instructions start among those of all inputs.
    first_node: usize,
    /// Where its offsets start and end among those of all inputs.
    offsets: (usize, usize),
}

/// An instruction of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    input: u32,
    value: Value,
}

impl<'a> Linker<'a> {
    /// A linker with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module. Messages call it `name`.
    pub fn input(mut self, name: &'a str, module: &'a Module) -> Self {
        let start = self.inputs.last().map_or(0, |last| last.offsets.1);
        let last_origin = (0..module.value_count() as u32).filter_map(|index| module.origin(Value(index))).max();
        let offsets = (start, start + last_origin.map_or(0, |origin| origin + 1));
        self.inputs.push(Input { name, module, first_node: self.node_count(), offsets });
        self
    }

    /// Keeps the exports, so that the result can be linked again. They are always kept if there is no entry point.
    pub fn keep_exports(self, keeps_exports: bool) -> Self {
        Self { keeps_exports, ..self }
    }

    /// Keeps an import that is used and that no input exports, which is otherwise an error.
    pub fn keep_imports(self, keeps_imports: bool) -> Self {
        Self { keeps_imports, ..self }
    }

    /// Verifies the inputs and links them. The error has each symbol that is at fault: see [`Error::all`].
    pub fn link(&self) -> Result<Module> {
        for input in &self.inputs {
            input.module.verify().map_err(|error| input.shifted(error))?;
        }
        let mut classes = matching::Classes::new(self);
        symbols::resolve(self, &mut classes)?;
        copy::Copier::new(self, classes).run()
    }

    /// For one error from linking, or from compiling the result: the index of its input, and the error with its offset
    /// in that input. It has none of the others that `error` carries.
    pub fn locate(&self, error: &Error) -> Option<(usize, Error)> {
        let offset = error.place().offset?;
        let index = self.inputs.partition_point(|input| input.offsets.1 <= offset);
        let alone = Error::new(error.kind(), error.message()).map_places(|place| place.clone_from(error.place()));
        Some((index, alone.at(offset - self.inputs.get(index)?.offsets.0)))
    }

    fn node_count(&self) -> usize {
        self.inputs.last().map_or(0, |last| last.first_node + last.module.value_count())
    }

    /// A node's position in a table over all inputs.
    fn index(&self, node: Node) -> usize {
        self.of(node).first_node + node.value.index()
    }

    fn of(&self, node: Node) -> &Input<'a> {
        &self.inputs[node.input as usize]
    }

    /// Gives an error the offset of a node.
    fn at(&self, node: Node, error: Error) -> Error {
        let input = self.of(node);
        input.shifted(error.map_places(|place| place.offset = input.module.origin(node.value)))
    }
}

impl Input<'_> {
    fn shifted(&self, error: Error) -> Error {
        error.map_places(|place| place.offset = place.offset.map(|offset| self.offsets.0 + offset))
    }
}

impl Node {
    /// Another instruction of the same input.
    fn beside(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

/// The errors of one run, of which it keeps only so many.
#[derive(Default)]
struct Errors(Vec<Error>);

impl Errors {
    const MOST: usize = 20;

    fn report(&mut self, error: impl FnOnce() -> Error) {
        if self.0.len() < Self::MOST {
            self.0.push(error());
        }
    }

    fn finish(self) -> Result<()> {
        self.0.into_iter().reduce(Error::and).map_or(Ok(()), Err)
    }
}

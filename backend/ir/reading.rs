//! What the readers of text and of binaries need from a module.

use super::Module;

impl Module {
    /// Makes room at once, since growing step by step copies a large module several times.
    pub(crate) fn reserve(&mut self, instructions: usize, operands: usize) {
        self.insts.reserve(instructions);
        self.pool.reserve(operands);
    }

    /// Forgets the mistake that was kept. The module is then good only for finding more of them.
    #[cfg(feature = "text")]
    pub(crate) fn forget_mistake(&mut self) {
        self.error = None;
    }
}

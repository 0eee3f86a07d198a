//! Lets a reader go on after a mistake, to find the others.

use super::Module;

impl Module {
    /// Forgets the mistake that was kept. The module is then good only for finding more of them.
    pub(crate) fn forget_mistake(&mut self) {
        self.error = None;
    }
}

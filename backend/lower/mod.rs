//! Lowers the IR to SPIR-V for a target.
//!
//! The module is verified, changed by the passes that it needs, and emitted. A pass that finds nothing to do does not
//! even copy the module, so ordinary code costs one walk to verify and one to emit.

mod arithmetic;
mod compiled;
mod debug;
mod emit;
mod environment;
mod flow;
mod gpu;
mod memory;
mod needs;
mod rules;
mod stages;
mod texel_buffers;

pub use compiled::*;
use environment::Environment;

use crate::ir::{Cfg, Module, Verifier};
use crate::{Result, Target};

/// Compiles modules, and keeps its buffers from one to the next. For a single module, see [`Module::compile`].
#[derive(Debug)]
pub struct Compiler {
    verifier: Verifier,
    cfg: Cfg,
    copy: Module,
    flow: flow::Flow,
    debug: debug::Debugging,
    stages: stages::Stages,
    gpu: gpu::Gpu,
    memory: memory::Memory,
    arithmetic: arithmetic::Arithmetic,
    emitter: emit::Emitter,
    output: Compiled,
}

/// What a pass is given: the module so far, which becomes a copy when it is first changed.
struct Work<'a> {
    input: &'a Module,
    copy: &'a mut Module,
    is_copied: bool,
    target: &'a Environment,
    /// Free for any pass to compute again.
    cfg: &'a mut Cfg,
    output: &'a mut Compiled,
}

impl Work<'_> {
    #[inline]
    fn module(&self) -> &Module {
        if self.is_copied { self.copy } else { self.input }
    }

    /// The module to change. After this, `self.copy` is the same one, for a pass that needs other fields beside it.
    fn module_mut(&mut self) -> &mut Module {
        if !core::mem::replace(&mut self.is_copied, true) {
            self.copy.copy_from(self.input);
        }
        self.copy
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// A compiler with no buffers yet.
    pub fn new() -> Self {
        Self {
            verifier: Verifier::default(),
            cfg: Cfg::default(),
            copy: Module::hollow(),
            flow: flow::Flow::default(),
            debug: debug::Debugging::default(),
            stages: stages::Stages::default(),
            gpu: gpu::Gpu::default(),
            memory: memory::Memory::default(),
            arithmetic: arithmetic::Arithmetic::default(),
            emitter: emit::Emitter::default(),
            output: Compiled::default(),
        }
    }

    /// Compiles a module. The result lasts until the next call.
    pub fn compile(&mut self, module: &Module, target: &Target) -> Result<&Compiled> {
        let target = &Environment::new(module, target);
        self.output.clear();
        self.flow.clear();
        self.verifier.run(module, &mut self.cfg, |function, cfg| self.flow.inspect(module, target, function, cfg))?;

        let (copy, cfg, output) = (&mut self.copy, &mut self.cfg, &mut self.output);
        let work = &mut Work { input: module, copy, is_copied: false, target, cfg, output };
        self.flow.tidy(work)?;
        texel_buffers::run(work)?;
        self.debug.run(work)?;
        self.stages.run(work)?;
        self.gpu.run(work)?;
        self.stages.flatten(work)?;
        self.memory.run(work)?;
        self.arithmetic.run(work)?;
        self.gpu.finish(work)?;
        self.flow.structure(work)?;
        self.debug.describe(work)?;

        let lowered = if work.is_copied { &self.copy } else { module };
        lowered.mistake().and_then(|()| lowered.check_size())?;
        // Every test thus checks that the passes keep the IR sound.
        if cfg!(debug_assertions) && !core::ptr::eq(lowered, module) {
            self.verifier.run(lowered, &mut self.cfg, |_, _| {}).expect("the passes keep the IR sound");
        }
        // Each needs a word for every value, and they take turns with one buffer.
        core::mem::swap(&mut self.verifier.stamps, &mut self.emitter.ids);
        let emitted = (self.emitter.run(lowered, target, &mut self.output))
            .and_then(|()| self.emitter.check_bindings(lowered, target))
            .and_then(|()| self.emitter.check_limits(lowered, self.output.words()));
        core::mem::swap(&mut self.verifier.stamps, &mut self.emitter.ids);
        emitted.map(|()| &self.output)
    }
}

impl Module {
    /// Verifies the module and lowers it to SPIR-V. The same module and target always give the same words.
    pub fn compile(&self, target: &Target) -> Result<Compiled> {
        let mut compiler = Compiler::new();
        compiler.compile(self, target)?;
        Ok(compiler.output)
    }
}

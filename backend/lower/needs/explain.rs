//! Names the instruction behind a capability, for errors and for users who ask.

use alloc::vec::Vec;

use super::Inference;
use crate::ir::{Item, Module, Type, Value};
use crate::needs::Reason;
use crate::sort::Heapsort;
use crate::spirv::{CapabilitySet, Op};
use crate::{Compiler, Error, ErrorKind, Result, Target};

impl Module {
    /// Compiles the module, and says why the output has each of its capabilities.
    ///
    /// ```
    /// # use spirvgen::{Module, Target, Type, spirv::Capability};
    /// let mut module = Module::new();
    /// let mut k = module.kernel("double", [64, 1, 1]);
    /// let data = k.buffer(Type::F64);
    /// let x = k.load(data);
    /// let twice = k.add(x, x);
    /// k.store(data, twice);
    /// k.ret();
    /// let reasons = module.explain(&Target::OPENCL_3_0)?;
    /// let reason = reasons.iter().find(|reason| reason.capability == Capability::Float64).unwrap();
    /// assert!(reason.to_string().contains("Load"));
    /// # Ok::<(), spirvgen::Error>(())
    /// ```
    pub fn explain(&self, target: &Target) -> Result<Vec<Reason>> {
        let mut compiler = Compiler::new();
        compiler.emitter.inference.reasons = Some(Vec::new());
        compiler.compile(self, target)?;
        Ok(compiler.emitter.inference.reasons.unwrap_or_default())
    }
}

impl Inference {
    pub(super) fn explain(&mut self, module: &Module, kept: &CapabilitySet) {
        if self.reasons.is_none() {
            return;
        }
        let mut all = *kept;
        all.extend(self.chosen.iter().map(|chosen| chosen.0));
        let reason = |capability| {
            let cause = self.chosen.iter().find(|chosen| chosen.0 == capability).map_or(Value::NONE, |chosen| chosen.1);
            let place = self.blame(module, cause, Error::new(ErrorKind::Unsupported, "")).place().clone();
            Reason { capability, place, is_declared: kept.contains(capability) }
        };
        self.reasons = Some(all.iter().map(reason).collect());
    }

    /// Gives an error the place of `cause`. A type is traced to a use of it, and an annotation to what it is on.
    #[cold]
    pub(super) fn blame(&self, module: &Module, cause: Value, error: Error) -> Error {
        let op = module.op(cause);
        if op.is_type() {
            return module.locate(self.first_use(module, module.type_of(cause)).unwrap_or(cause), error);
        }
        let mut values = (0..module.value_count() as u32).map(Value).filter(|&value| module.op(value).has_result());
        match values.find(|&owner| op.is_annotation() && module.annotations(owner).any(|other| other == cause)) {
            Some(owner) if module.op(owner).is_type() || module.op(owner) == Op::Function => {
                module.locate(owner, error.in_instruction(module.display_instruction(cause)))
            }
            Some(owner) => {
                let both = format!("{} [{}]", module.display_instruction(owner), module.display_instruction(cause));
                module.locate(owner, error.in_instruction(both))
            }
            None if op.is_constant() => {
                let user = self.code(module).find(|&user| module.operands(user).contains(&cause.into()));
                module.locate(user.unwrap_or(cause), error)
            }
            None => module.locate(cause, error),
        }
    }

    /// The instructions of the emitted functions.
    fn code<'a>(&self, module: &'a Module) -> impl Iterator<Item = Value> + use<'a> {
        let mut emitted = self.functions.clone();
        emitted.heapsort();
        let functions =
            module.functions().filter(move |function| emitted.binary_search(&function.declaration(module)).is_ok());
        functions.flat_map(|function| module.body(function))
    }

    /// The first instruction with a value of this type, or else with one that holds it or points to it.
    fn first_use(&self, module: &Module, wanted: Type) -> Option<Value> {
        let mut holds = vec![false; module.types().len()];
        for ty in module.types() {
            holds[ty.index()] = ty == wanted || module.members(ty).any(|part| holds[part.index()]);
        }
        let types = |value| {
            let operands = module.operands(value).iter().filter_map(|operand| operand.value());
            operands.chain([value]).map(|value| module.type_of(value))
        };
        self.code(module).find(|&value| types(value).any(|ty| ty == wanted || module.scalar(ty) == wanted)).or_else(
            || {
                self.code(module)
                    .chain(module.globals().iter().copied())
                    .find(|&value| types(value).any(|ty| holds[ty.index()]))
            },
        )
    }
}

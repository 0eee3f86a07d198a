//! Works out the capabilities, extensions and memory model from what is emitted.
//!
//! The emitter reports each instruction that inference [watches](Inference::watches), and each enumerant. What they
//! ask for comes from the grammar and from the rows of `grammar/data/gpu/capabilities.txt`. `choose` then settles the
//! requests for the target.

mod choose;
mod descriptors;
mod explain;
mod narrow;

use alloc::vec::Vec;

use crate::Api;
use crate::ir::{Module, Type, TypeKind, Value};
use crate::lower::Environment;
use crate::needs::Reason;
use crate::needs::site::{self, Site};
use crate::needs::stages::Stages;
use crate::needs::tables::CAPABILITIES;
use crate::spirv::{
    BuiltIn, Capability, Class, Decoration, Extension, ImageOperands, Kind, MemoryAccess, MemorySemantics, NeedsIndex,
    Op, OpSet, Scope, Set, StorageClass, Version, op_set,
};

/// The instructions whose needs depend on their operands.
const VARYING: OpSet = {
    let mut set =
        op_set!(|op| op.is_type() || site::has_constants(op) || matches!(op, Op::Function | Op::FunctionCall));
    let mut row = 0;
    while row < CAPABILITIES.index.len() {
        set.set(CAPABILITIES.index[row].0, true);
        row += 1;
    }
    // Its rows are for descriptors alone.
    set.set(Op::AccessChain, false);
    set
};

/// Those, and the ones for which the grammar asks something.
const WATCHED_AT_FIRST: OpSet = op_set!(|op| op.needs_index().0 != NeedsIndex::NOTHING.0).or(&VARYING);

/// Lists of capabilities, of which any one will do. Each is there once, with the first instruction that asked for it.
#[derive(Debug, Default)]
struct Requests(Vec<(&'static [Capability], Value)>);

impl Requests {
    fn add(&mut self, choices: &'static [Capability], cause: Value) {
        if !choices.is_empty() && !self.0.iter().any(|request| request.0 == choices) {
            self.0.push((choices, cause));
        }
    }

    /// Adds what the rows ask of a site, and says whether any row fits.
    fn add_matches(&mut self, site: Site, cause: Value) -> bool {
        CAPABILITIES.matches(site).map(|choices| self.add(choices, cause)).count() > 0
    }
}

#[derive(Debug, Default)]
pub(super) struct Inference {
    is_kernel: bool,
    watched: OpSet,
    /// What the grammar asks for, each once, with the first instruction that asked.
    asked: Vec<(NeedsIndex, Value)>,
    requests: Requests,
    narrow: narrow::Narrow,
    has_descriptor_arrays: bool,
    /// Whether there is a built-in whose needs depend on the stage that uses it.
    has_staged_built_ins: bool,
    stages: Stages,
    /// The instructions that have a scope among the parameters of a mask.
    scoped: Vec<Value>,
    /// The first instruction that orders memory at `Device` scope.
    device_scope: Option<Value>,
    subgroup_barrier: Option<Value>,
    /// The first decoration that the Vulkan memory model bans.
    outmoded: Option<Value>,
    /// The declaration of each emitted function.
    functions: Vec<Value>,
    chosen: Vec<(Capability, Value)>,
    extensions: Vec<Extension>,
    /// Filled only on request.
    reasons: Option<Vec<Reason>>,
}

impl Inference {
    pub fn clear(&mut self, target: &Environment) {
        (self.is_kernel, self.watched) = (target.is_kernel, WATCHED_AT_FIRST);
        (self.has_descriptor_arrays, self.has_staged_built_ins, self.device_scope) = (false, false, None);
        (self.outmoded, self.subgroup_barrier) = (None, None);
        self.asked.clear();
        self.requests.0.clear();
        self.narrow.clear();
        self.scoped.clear();
        self.functions.clear();
        self.chosen.clear();
        self.extensions.clear();
    }

    /// Whether [`instruction`](Self::instruction) has anything to do for an `op`. Emitting a type or a variable can
    /// change the answer.
    #[inline]
    pub fn watches(&self, op: Op) -> bool {
        self.watched.contains(op)
    }

    /// Takes note of an emitted instruction, after its result type. `op` is what a portable one is mapped to.
    #[inline]
    pub fn instruction(&mut self, module: &Module, value: Value, op: Op) {
        if self.watches(op) {
            self.inspect(module, value, op);
        }
    }

    #[inline(never)]
    fn inspect(&mut self, module: &Module, value: Value, op: Op) {
        self.ask(op.needs_index(), value);
        let wants_all = self.narrow.is_present() || self.has_descriptor_arrays;
        if VARYING.contains(op) {
            self.varying(module, value, op);
        } else if !wants_all {
            self.watched.set(op, false);
        }
        if self.narrow.is_present() {
            self.narrow.inspect(module, self.is_kernel, value, op, &mut self.requests);
        }
        if self.has_descriptor_arrays {
            descriptors::inspect(module, value, &mut self.requests);
        }
    }

    /// Matches an instruction against its rows. The arms before the last keep the common ones from that search.
    #[inline]
    fn varying(&mut self, module: &Module, value: Value, op: Op) {
        let ty = module.type_of(value);
        match op {
            Op::TypeInt | Op::TypeFloat if module.width(ty) == 32 => {}
            Op::TypeInt | Op::TypeFloat if self.narrow.declare(module, self.is_kernel, value) => {
                self.watched = OpSet::ALL
            }
            Op::TypeVector if matches!(module.lanes(ty), Some(2..=4)) => {}
            Op::TypeVoid | Op::TypeBool | Op::TypeMatrix => {}
            Op::TypePointer | Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
                module.members(ty).for_each(|part| self.variable_pointer(module, value, part));
            }
            Op::Phi | Op::Select | Op::ConstantNull => self.variable_pointer(module, value, ty),
            Op::Function => {
                self.functions.push(value);
                self.variable_pointer(module, value, ty);
            }
            Op::FunctionCall => {
                for argument in module.operands(value).iter().filter_map(|operand| operand.value()) {
                    let is_whole = module.op(argument).is_variable() || module.op(argument) == Op::FunctionParameter;
                    if !is_whole || module.storage_class(module.type_of(argument)) == Some(StorageClass::StorageBuffer)
                    {
                        self.variable_pointer(module, value, module.type_of(argument));
                    }
                }
            }
            Op::Variable if descriptors::is_array_of_them(module, ty) => {
                self.has_descriptor_arrays = true;
                self.watched = OpSet::ALL;
                self.requests.add_matches(Site::new(module, self.is_kernel, value, op), value);
            }
            Op::Variable if module.storage_class(ty) != Some(StorageClass::Workgroup) => {}
            Op::ExecutionMode if module.operands(value).len() > 1 => {}
            Op::Dot if matches!(module.kind(ty), TypeKind::Float { encoding: None, .. }) => {}
            _ => {
                self.requests.add_matches(Site::new(module, self.is_kernel, value, op), value);
                if site::has_constants(op) {
                    self.constants(module, value, op);
                }
            }
        }
    }

    /// Takes note of a value of type `ty`, which if it is a pointer is one that is picked at run time.
    #[inline]
    fn variable_pointer(&mut self, module: &Module, value: Value, ty: Type) {
        if module.class(ty) == Class::POINTER && !self.is_kernel {
            self.requests.add_matches(Site::about(module, false, value, Op::Phi, ty), value);
        }
    }

    fn constants(&mut self, module: &Module, value: Value, op: Op) {
        for (kind, mut word) in site::constants(module, value, op) {
            if (kind, word) == (Kind::Scope, Scope::Device.0) && op != Op::ReadClockKHR {
                self.device_scope.get_or_insert(value);
            } else if (kind, word) == (Kind::Scope, Scope::Subgroup.0)
                && matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
            {
                self.subgroup_barrier.get_or_insert(value);
            } else if kind == Kind::MemorySemantics {
                // Barriers name this memory in modules that have none, and no environment minds.
                word &= !MemorySemantics::AtomicCounterMemory.0;
            }
            self.enumerant(value, kind, word);
        }
    }

    /// Takes note of an enumerant or mask among the operands of `value`, or in an entry point of that function.
    #[inline]
    pub fn enumerant(&mut self, value: Value, kind: Kind, word: u32) {
        const SCOPED_ACCESS: u32 = MemoryAccess::MakePointerAvailable.0 | MemoryAccess::MakePointerVisible.0;
        const SCOPED_TEXEL: u32 = ImageOperands::MakeTexelAvailable.0 | ImageOperands::MakeTexelVisible.0;
        match (kind, BuiltIn(word)) {
            (Kind::BuiltIn, BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance) => {
                self.has_staged_built_ins = true;
                return;
            }
            (Kind::BuiltIn, BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::DrawIndex) => {
                self.has_staged_built_ins = true
            }
            (Kind::Decoration, _) if matches!(Decoration(word), Decoration::Coherent | Decoration::Volatile) => {
                self.outmoded.get_or_insert(value);
            }
            (Kind::MemoryAccess, _) if word & SCOPED_ACCESS != 0 => self.scoped.push(value),
            (Kind::ImageOperands, _) if word & SCOPED_TEXEL != 0 => self.scoped.push(value),
            _ => {}
        }
        kind.parts(word).filter_map(|part| kind.enumerant(part)).for_each(|known| self.ask(known.needs, value));
    }

    /// Whether a value must go unnamed. `spirv-val` counts a name as a use that a storage capability does not allow.
    #[inline]
    pub fn bans_name(&self, module: &Module, target: &Environment, value: Value) -> bool {
        let is_there = |needed: &[Capability]| {
            needed.iter().all(|&capability| target.declared.contains(capability) && !target.forbids(capability))
                || self.requests.0.iter().any(|request| request.0 == needed)
        };
        self.narrow.is_present()
            && module.op(value).has_type()
            && !self.narrow.to_compute(module.type_of(value)).all(is_there)
    }

    /// Takes note of an imported set.
    pub fn import(&mut self, target: &Environment, import: &str) {
        let extension = match Set::is_non_semantic(import) {
            true => (target.version() < Version::V1_6).then_some(Extension::SPV_KHR_non_semantic_info),
            // AMD's sets are named after their extensions.
            false => Some(import).filter(|name| name.starts_with("SPV_")).and_then(Extension::from_name),
        };
        self.extensions.extend(extension);
    }

    #[inline]
    fn ask(&mut self, needs: NeedsIndex, value: Value) {
        if needs != NeedsIndex::NOTHING && !self.asked.iter().any(|asked| asked.0 == needs) {
            self.asked.push((needs, value));
        }
    }

    /// Makes the requests that had to wait for the whole module.
    fn close(&mut self, module: &Module, target: &Environment) {
        // Vulkan 1.0 has subgroups only with one of these (VUID-StandaloneSpirv-SubgroupVoteKHR-07951).
        if let (Some(cause), Api::Vulkan(Version::V1_0)) = (self.subgroup_barrier, target.api()) {
            self.requests.add(&[Capability::SubgroupVoteKHR, Capability::SubgroupBallotKHR], cause);
        }
        for index in 0..self.scoped.len() {
            self.constants(module, self.scoped[index], module.op(self.scoped[index]));
        }
        self.narrow.close(&mut self.requests);
        if self.has_staged_built_ins {
            self.stages.walk(module, |site, user| _ = self.requests.add_matches(site, user));
        }
    }
}

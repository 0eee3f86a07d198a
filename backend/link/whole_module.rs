//! What holds for a whole module, and so must be agreed on or moved when modules are joined.

use alloc::vec::Vec;

use super::copy::Copier;
use super::{Linker, Node};
use crate::hash::HashMap;
use crate::ir::{Function, Item, Module, Operand, Type, Value};
use crate::spirv::{AddressingModel, Capability, Decoration, ExecutionMode, Extension, Op, StorageClass};
use crate::{Error, ErrorKind};

pub(super) struct WholeModule {
    pub keeps_exports: bool,
    /// Whether a `WorkgroupSize` constant would reach beyond its own input, and so becomes execution modes.
    pub splits_sizes: bool,
    /// The function behind each declaration.
    pub functions: HashMap<(u32, Value), Function>,
    /// The first of each thing that inputs may repeat, by its instruction, its type and what else identifies it.
    firsts: HashMap<(Op, Type, Vec<u32>), Node>,
    memory_model: Option<Node>,
}

impl WholeModule {
    pub fn new(linker: &Linker) -> Self {
        let modules = || linker.inputs.iter().map(|input| input.module);
        let has_size =
            |module: &&Module| !module.entry_points().is_empty() || module.workgroup_size_constant().is_some();
        Self {
            keeps_exports: linker.keeps_exports || modules().all(|module| module.entry_points().is_empty()),
            splits_sizes: modules().filter(has_size).count() > 1,
            functions: HashMap::default(),
            firsts: HashMap::default(),
            memory_model: None,
        }
    }
}

impl Copier<'_> {
    /// Whether a global belongs in the linked module. Lowering declares `Linkage` again if any is left.
    pub(super) fn is_wanted(&mut self, node: Node) -> bool {
        let module = self.linker.of(node).module;
        match module.op(node.value) {
            Op::Capability => module.operands(node.value) != [Capability::Linkage.into()],
            Op::Extension => {
                let name = module.operands(node.value).first().and_then(|name| name.text());
                self.whole.keeps_exports
                    || name.map(|name| module.text(name)) != Some(Extension::SPV_KHR_linkonce_odr.name())
            }
            Op::MemoryModel => {
                self.agree_on_memory_model(node);
                false
            }
            _ => true,
        }
    }

    /// Device addresses can be added to a logical module. No other models mix.
    fn agree_on_memory_model(&mut self, node: Node) {
        let (linker, first) = (self.linker, *self.whole.memory_model.get_or_insert(node));
        let [ours, theirs] = [node, first].map(|each| linker.of(each).module.operands(each.value));
        let [logical, physical] =
            [AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64].map(Operand::from);
        match (ours, theirs) {
            ([a, b], [c, d]) if b == d && [*a, *c] == [physical, logical] => self.whole.memory_model = Some(node),
            ([a, b], [c, d]) if b == d && (a == c || [*a, *c] == [logical, physical]) => {}
            _ => self.errors.report(|| {
                let [found, needed] = [node, first].map(|each| {
                    format!("`{}` in {}", linker.of(each).module.display_instruction(each.value), linker.of(each).name)
                });
                linker.at(node, Error::mismatch(ErrorKind::Link, found, needed))
            }),
        }
    }

    /// The copy of another input's global that is the same thing as this one, whose type has become `ty`. An entry point
    /// may use only one variable for a built-in, and only one block of push constants.
    pub(super) fn earlier_twin(&mut self, node: Node, ty: Type) -> Option<Operand> {
        let (module, value) = (self.linker.of(node).module, node.value);
        let (op, operands) = (module.op(value), module.operands(value));
        let identity = match (op, module.storage_class(module.type_of(value))) {
            (Op::Capability | Op::Extension, _) => &[],
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                module.decoration(value, Decoration::SpecId)?
            }
            (Op::Variable, Some(StorageClass::Input)) => module.decoration(value, Decoration::BuiltIn)?,
            (Op::Variable, Some(StorageClass::PushConstant)) => &[],
            _ => return None,
        };
        let word = |operand: &Operand| match *operand {
            Operand::Literal(word) | Operand::Enum(_, word) => Some(word),
            _ => Some(self.out.intern_text(module.text(operand.text()?)).index() as u32),
        };
        let words = identity.iter().chain(operands).map(word).collect::<Option<_>>()?;
        let first = *self.whole.firsts.entry((op, ty, words)).or_insert(node);
        (first.input != node.input).then(|| self.copy_of(first))
    }

    pub(super) fn entry_points(&mut self) {
        self.whole.memory_model.map(|model| self.copy_of(model));
        let mut owners = HashMap::default();
        for (input, module) in (0..).zip(self.linker.inputs.iter().map(|input| input.module)) {
            let size = module.workgroup_size_constant().filter(|_| self.whole.splits_sizes);
            for entry in module.entry_points() {
                let (node, name) = (Node { input, value: entry.function.declaration(module) }, module.text(entry.name));
                if let Some(first) = owners.insert((entry.model, name), node) {
                    let [second, first] = [node, first].map(|each| self.linker.of(each).name);
                    let found =
                        format_args!("a second {:?} entry point `{}` in {second}", entry.model, name.escape_debug());
                    let error = Error::mismatch(ErrorKind::Link, found, format_args!("only that in {first}"));
                    self.errors.report(|| self.linker.at(node, error));
                }
                let mut copy = entry.clone();
                copy.function = self.copy_of(node).function().unwrap_or(entry.function);
                copy.name = self.out.intern_text(name);
                copy.interface =
                    entry.interface.iter().filter_map(|&listed| self.copy_of(node.beside(listed)).value()).collect();
                let size =
                    size.filter(|_| entry.has_workgroups()).and_then(|size| self.copy_of(node.beside(size)).value());
                self.sizes.extend(size.map(|size| (copy.function, size)));
                self.out.entry_points_mut().push(copy);
            }
        }
    }

    /// Gives each function whose size came from a constant that size as its own execution mode.
    pub(super) fn move_sizes(&mut self) {
        let out = &mut self.out;
        for (function, size) in self.sizes.drain(..) {
            let sides: Vec<Value> =
                (0..3).filter_map(|axis| out.argument(size, axis).or(out.argument(size, 0))).collect();
            let modes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].map(Operand::from);
            let others =
                out.copy_annotations(function, |_, operands| !modes.iter().any(|mode| operands.contains(mode)));
            out.set_annotations(function.declaration(out), others);
            match sides.iter().map(|&side| Some(out.int_value(side)? as u32)).collect::<Option<Vec<_>>>() {
                Some(fixed) => out.set_execution_mode(function, ExecutionMode::LocalSize, fixed.as_slice()),
                None => out.set_execution_mode(function, ExecutionMode::LocalSizeId, sides.as_slice()),
            }
        }
    }
}

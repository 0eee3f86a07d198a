//! What stands outside functions: types, constants, variables, imports and entry points.

use alloc::vec::Vec;

use super::ids::{Meaning, Role};
use super::{Lifter, locate};
use crate::binary::{Decoder, Id, Instruction};
use crate::ir::{EntryPoint, Operand, Type};
use crate::spirv::{ExecutionModel, Op, Section, Set};
use crate::{Error, ErrorKind, Result};

impl<'a> Lifter<'a> {
    pub(super) fn read_global(&mut self, instruction: &Instruction<'a>, rest: &Decoder<'a>) -> Result<()> {
        match (instruction.op, instruction.result) {
            (op, _) if op.is_annotation() => return self.read_annotation(instruction),
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => self.apply_group(instruction)?,
            (Op::DecorationGroup, Some(id)) => self.ids.define(id, Meaning::Group)?,
            (Op::EntryPoint, _) => self.entry_points.push(*instruction),
            (Op::Line, _) => self.line = Some(*instruction),
            (Op::NoLine, _) => self.line = None,
            (Op::ExtInstImport, Some(id)) => self.read_import(instruction, id)?,
            (Op::TypeFunction, Some(id)) => self.read_function_type(instruction, id)?,
            (Op::TypeForwardPointer, _) => self.read_forward_pointer(instruction, rest)?,
            (op, Some(id)) if op.is_type() => self.read_type(instruction, id)?,
            (op, None) if matches!(op.section(), Section::Global | Section::EntryPoint) => {
                return Err(Error::new(ErrorKind::Unsupported, "the IR has no form for this instruction"));
            }
            _ => self.read_global_value(instruction)?,
        }
        self.module.mistake()
    }

    fn read_global_value(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let annotations = self.annotations_with_line(instruction)?;
        let forward_uses = self.forward_uses.len();
        let added = self.add(instruction, 0)?;
        self.module.set_annotations(added, annotations);
        let value = self.module.keep_global(added);
        if value != added {
            // The equal constant is waiting for the same ids.
            self.forward_uses.truncate(forward_uses);
        }
        let meaning = if instruction.op == Op::String { Meaning::String(value) } else { Meaning::Value(value) };
        instruction.result.map_or(Ok(()), |id| self.ids.define(id, meaning))
    }

    fn read_import(&mut self, instruction: &Instruction<'a>, id: Id) -> Result<()> {
        self.operands.clear();
        self.read_operands(instruction, 0)?;
        let [Operand::Text(name)] = self.operands[..] else { return Ok(()) };
        let set = Set::extended().find(|set| set.import() == self.module.text(name));
        self.ids.define(id, Meaning::Import(name, set))
    }

    /// Lowering derives function types, so one becomes a type only if something other than a function names it.
    fn read_function_type(&mut self, instruction: &Instruction<'a>, id: Id) -> Result<()> {
        self.operands.clear();
        self.read_operands(instruction, 0)?;
        self.function_types.push(self.operands.iter().filter_map(|part| part.ty()).collect());
        self.ids.define(id, Meaning::FunctionType(self.function_types.len() as u32 - 1))
    }

    fn read_type(&mut self, instruction: &Instruction<'a>, id: Id) -> Result<()> {
        let ty = match self.ids.meaning(id) {
            Meaning::EarlyPointer(ty) if is_pointer_type(instruction.op) => ty,
            Meaning::EarlyStruct(ty) if instruction.op == Op::TypeStruct => {
                let body = self.make_type(instruction)?;
                self.module.define_struct(ty, body);
                ty
            }
            _ => return self.make_type(instruction).and_then(|ty| self.ids.define(id, Meaning::Type(ty))),
        };
        self.ids.entry(id)?.meaning = Meaning::Type(ty);
        Ok(())
    }

    fn make_type(&mut self, instruction: &Instruction<'a>) -> Result<Type> {
        let forward_uses = self.forward_uses.len();
        let annotations = self.annotations_with_line(instruction)?;
        self.forbid_forward_uses(forward_uses)?;
        let declaration = self.add(instruction, 0)?;
        self.module.set_annotations(declaration, annotations);
        Ok(self.module.keep_type(declaration))
    }

    /// Looks ahead for the pointer's definition and makes it now, with a declared struct if its pointee comes later.
    fn read_forward_pointer(&mut self, instruction: &Instruction<'a>, rest: &Decoder<'a>) -> Result<()> {
        instruction.visit(drop)?;
        let &[id, class] = instruction.operands else { return Ok(()) };
        let id = Id(id);
        if matches!(self.ids.meaning(id), Meaning::Type(_) | Meaning::EarlyPointer(_)) {
            return Ok(());
        }
        let pointers = self.later_pointers.get_or_insert_with(|| {
            let pointers = rest.clone().map_while(Result::ok).filter(|later| is_pointer_type(later.op));
            pointers.filter_map(|pointer| Some((pointer.result?, pointer))).collect()
        });
        let Some(&definition) = pointers.get(&id).filter(|pointer| pointer.operands.first() == Some(&class)) else {
            return Err(self.ids.misfit_for(&self.module, id, "a later pointer type of this storage class"));
        };
        let place = |error| locate(error, definition.op, definition.offset);
        self.module.set_origin(definition.offset);
        if let Some(&pointee) = definition.operands.get(1)
            && self.ids.meaning(Id(pointee)) == Meaning::Undefined
        {
            self.ids.define(Id(pointee), Meaning::EarlyStruct(self.module.declare_struct())).map_err(place)?;
            self.early_structs.push((Id(pointee), definition.offset));
        }
        let ty = self.make_type(&definition).map_err(place)?;
        self.ids.define(id, Meaning::EarlyPointer(ty))
    }

    /// Checks that each struct that a forward pointer promised has been defined.
    pub(super) fn check_early_structs(&self) -> Result<()> {
        let missing =
            self.early_structs.iter().find(|(id, _)| matches!(self.ids.meaning(*id), Meaning::EarlyStruct(_)));
        missing.map_or(Ok(()), |&(id, offset)| {
            Err(locate(self.ids.misfit(&self.module, id, Role::Type), Op::TypePointer, offset))
        })
    }

    pub(super) fn add_entry_point(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        self.operands.clear();
        self.read_operands(instruction, 0)?;
        if let [Operand::Enum(_, model), Operand::Function(function), Operand::Text(name), ref listed @ ..] =
            self.operands[..]
        {
            let interface: Vec<_> = listed.iter().filter_map(|variable| variable.value()).collect();
            self.module.entry_points_mut().push(EntryPoint {
                model: ExecutionModel(model),
                function,
                name,
                interface,
                is_test: false,
            });
        }
        Ok(())
    }
}

fn is_pointer_type(op: Op) -> bool {
    matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}

//! Functions, their blocks, and the instructions in those.

use alloc::vec::Vec;

use super::ids::{Meaning, Role};
use super::{Lifter, repairs};
use crate::binary::{self, Id, Instruction};
use crate::ir::{Block, Function, Item, Operand, Type, Value};
use crate::spirv::{FunctionControl, Op};
use crate::{Error, ErrorKind, Result};

/// The function being read.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    function: Function,
    /// The id of its function type, and the index.
    ty: (Id, u32),
    /// Its latest block.
    block: Option<Block>,
    /// That block's label or latest phi, and whether the block has an extended instruction.
    head: (Value, bool),
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn read_code(&mut self, instruction: &Instruction) -> Result<()> {
        let misplaced = |found, needed| Err(Error::mismatch(ErrorKind::Misplaced, found, needed));
        match (instruction.op, self.frame, instruction.result) {
            (Op::Function, None, Some(id)) => self.open_function(instruction, id),
            (Op::Function, ..) => misplaced("a function inside another", "`FunctionEnd` first"),
            (_, None, _) => misplaced("it outside a function", "it inside one"),
            (Op::FunctionParameter, Some(frame @ Frame { block: None, .. }), Some(id)) => {
                self.read_parameter(instruction, frame, id)
            }
            (Op::FunctionParameter, ..) => misplaced("a parameter in a block", "it before the first"),
            (Op::Label, Some(frame), Some(id)) => self.open_block(instruction, frame, id),
            (Op::FunctionEnd, Some(frame), _) => {
                self.frame = None;
                self.close_block(instruction, frame)
            }
            (_, Some(Frame { block: Some(block), .. }), _) if self.module.terminator(block).is_none() => {
                self.read_in_block(instruction, block)
            }
            // Between blocks, these describe no instruction.
            (Op::Line | Op::NoLine, ..) => instruction.visit(drop),
            (Op::ExtInst, ..) if self.is_debug_marker(instruction) => instruction.visit(drop),
            (Op::Return, Some(Frame { block: Some(block), .. }), _)
                if self.repairs.drops_return(&self.module, block) =>
            {
                instruction.visit(drop)
            }
            _ => misplaced("it outside a block", "a label first"),
        }
    }

    /// Whether it says where the instructions after it come from, as spirv-opt does even after a terminator.
    fn is_debug_marker(&self, instruction: &Instruction) -> bool {
        let markers = ["DebugScope", "DebugNoScope", "DebugLine", "DebugNoLine"];
        let mut is_marker = false;
        let note = |operand| is_marker |= matches!(operand, binary::Operand::Op(op) if markers.contains(&op.name()));
        instruction.visit(note).is_ok() && is_marker
    }

    fn open_function(&mut self, instruction: &Instruction, id: Id) -> Result<()> {
        instruction.visit(drop)?;
        let &[control, ty] = instruction.operands else { return Ok(()) };
        let Meaning::FunctionType(index) = self.ids.meaning(Id(ty)) else {
            return Err(self.ids.misfit(&self.module, Id(ty), Role::FunctionType));
        };
        let annotations = self.annotations_with_line(instruction)?;
        let function = self.module.declare_function("", &[], self.result_type(instruction)?);
        self.module.set_control(function, FunctionControl(control));
        self.module.set_annotations(function.declaration(&self.module), annotations);
        self.frame = Some(Frame { function, ty: (Id(ty), index), block: None, head: (Value::NONE, false) });
        self.ids.define(id, Meaning::Function(function))
    }

    fn read_parameter(&mut self, instruction: &Instruction, frame: Frame, id: Id) -> Result<()> {
        instruction.visit(drop)?;
        let annotations = self.annotations_for(instruction)?;
        let parameter = self.module.add_parameter(frame.function, self.result_type(instruction)?);
        self.module.set_annotations(parameter, annotations);
        repairs::drop_constant_decoration(&mut self.module, parameter);
        self.ids.define(id, Meaning::Value(parameter))
    }

    fn open_block(&mut self, instruction: &Instruction, frame: Frame, id: Id) -> Result<()> {
        self.close_block(instruction, frame)?;
        let annotations = self.annotations_for(instruction)?;
        let block = self.module.add_block();
        let label = block.declaration(&self.module);
        self.module.place_block(frame.function, block);
        self.module.set_annotations(label, annotations);
        self.frame = Some(Frame { block: Some(block), head: (label, false), ..frame });
        self.ids.define(id, Meaning::Block(block))
    }

    /// Checks what a label or the end of a function closes: a block, or else the parameters.
    #[inline]
    fn close_block(&self, instruction: &Instruction, frame: Frame) -> Result<()> {
        instruction.visit(drop)?;
        match frame.block {
            Some(block) if self.module.terminator(block).is_some() => Ok(()),
            Some(_) => {
                Err(Error::mismatch(ErrorKind::ControlFlow, "a block with no terminator", "a branch or a return"))
            }
            None => self.check_function_type(frame),
        }
    }

    fn check_function_type(&self, Frame { function, ty: (id, index), .. }: Frame) -> Result<()> {
        let module = &self.module;
        let parameters = module.parameters(function).iter().map(|&parameter| module.type_of(parameter));
        let parts = core::iter::once(module.return_type(function)).chain(parameters);
        if parts.eq(self.function_types[index as usize].iter().copied()) {
            return Ok(());
        }
        let error =
            Error::mismatch(ErrorKind::Type, "another return type or other parameters", format_args!("those of {id}"));
        Err(module.locate(function.declaration(module), error))
    }

    #[inline]
    fn read_in_block(&mut self, instruction: &Instruction, block: Block) -> Result<()> {
        let annotations = self.annotations_for(instruction)?;
        let forward_uses = self.forward_uses.len();
        let value = match instruction.op {
            Op::Phi => self.add_phi(instruction)?,
            _ => self.add(instruction, 0)?,
        };
        if let Some(id) = instruction.result {
            self.module.set_annotations(value, annotations);
            self.ids.define(id, Meaning::Value(value))?;
        }
        match instruction.op {
            Op::Phi => self.place_phi(block, value),
            op if op.is_variable() && self.forward_uses.len() > forward_uses => {
                self.place_with_later_value(block, value)
            }
            Op::ExtInst => {
                self.frame.iter_mut().for_each(|frame| frame.head.1 = true);
                self.module.append(block, value)
            }
            _ => self.module.append(block, value),
        }
    }

    /// LLVM lists a predecessor once for each of its edges, and SPIR-V just once.
    fn add_phi(&mut self, instruction: &Instruction) -> Result<Value> {
        let (pairs, rest) = instruction.operands.as_chunks::<2>();
        let may_repeat = match pairs {
            [] | [_] => false,
            [first, second] => first == second,
            _ => true,
        };
        if !may_repeat || !rest.is_empty() {
            return self.add(instruction, 0);
        }
        self.phi_pairs.clear();
        self.phi_pairs.extend_from_slice(pairs);
        self.phi_pairs.sort_unstable();
        self.phi_pairs.dedup();
        if self.phi_pairs.len() == pairs.len() {
            return self.add(instruction, 0);
        }
        let operands: Vec<u32> = self.phi_pairs.as_flattened().into();
        let mut shorter = *instruction;
        shorter.operands = &operands;
        self.add(&shorter, 0)
    }

    /// OpenCL's debug instructions may stand before a phi, which in the IR goes in front of them.
    fn place_phi(&mut self, block: Block, phi: Value) -> Result<()> {
        let Some(Frame { head: (last, has_extended), .. }) = &mut self.frame else { return Ok(()) };
        let (last, module) = (core::mem::replace(last, phi), &mut self.module);
        if *has_extended {
            module.insert_after(block, last, phi);
            return Ok(());
        }
        module.append(block, phi)
    }

    /// A variable whose first value is defined in a block that is listed later gets it by a store.
    #[cold]
    fn place_with_later_value(&mut self, block: Block, variable: Value) -> Result<()> {
        let mut operands = self.module.operands(variable).to_vec();
        let Some(forward) = self.forward_uses.last_mut().filter(|forward| forward.role == Role::Value) else {
            return self.module.append(block, variable);
        };
        let initializer = operands.pop().unwrap_or(Operand::Literal(0));
        self.module.set_operands(variable, operands.as_slice());
        let store = self.module.add(Op::Store, Type::VOID, (variable, initializer));
        (forward.user, forward.position) = (store, 1);
        self.module.append(block, variable).and_then(|()| self.module.append(block, store))
    }
}

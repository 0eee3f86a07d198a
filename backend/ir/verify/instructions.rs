//! Checks the types of one instruction: by its signature, and then by what a signature cannot say.

use alloc::vec::Vec;

use super::images;
use crate::ir::types::UNKNOWN_LANES;
use crate::ir::typing::Wanted;
use crate::ir::{Function, Module, Operand, Type, TypeKind, Value};
use crate::sort::Heapsort;
use crate::spirv::{Class, Op, Shape, Signature, Term, glsl, opencl};
use crate::{Error, ErrorKind, Result};

impl Module {
    /// Checks an instruction of `function`, or a global one.
    #[inline(always)]
    pub(super) fn check_instruction(&self, value: Value, function: Option<Function>) -> Result<()> {
        self.check_as(self.op(value), self.type_of(value), self.lead_type(value), self.operands(value), function)
    }

    /// `lead` is what the signature calls `T`.
    #[inline(always)]
    pub(super) fn check_as(
        &self,
        op: Op,
        ty: Type,
        lead: Type,
        operands: &[Operand],
        function: Option<Function>,
    ) -> Result<()> {
        self.check_signature(op, ty, lead, operands)?;
        self.check_structure(op, ty, operands, function)
    }

    #[inline]
    fn check_signature(&self, op: Op, ty: Type, lead: Type, operands: &[Operand]) -> Result<()> {
        let Some(signature) = op.signature() else { return Ok(()) };
        self.check_lead(signature, lead)?;
        let last = signature.operands.last().filter(|_| signature.repeats);
        for (position, &operand) in operands.iter().enumerate() {
            let Some(&term) = signature.operands.get(position).or(last) else { break };
            match (term, operand) {
                (Term::Same | Term::Alike, Operand::Value(value)) if self.type_of(value) == lead => {}
                (Term::Unchecked, _) | (Term::Type, Operand::Type(_)) | (Term::Block, Operand::Block(_)) => {}
                (Term::Function, Operand::Function(_)) => {}
                (Term::Type, _) => return Err(self.wrong_kind(operand, "a type")),
                (Term::Block, _) => return Err(self.wrong_kind(operand, "a block")),
                (Term::Function, _) => return Err(self.wrong_kind(operand, "a function")),
                (_, Operand::Value(_)) if lead == Type::VOID && term == Term::PointerTo => {}
                (_, Operand::Value(value)) => self.expect(value, Wanted::of(term, lead, self))?,
                _ => return Err(self.wrong_kind(operand, "a value")),
            }
        }
        let wanted = match signature.result {
            Term::Same | Term::Unchecked => return Ok(()),
            Term::Derived => self.derive(op, operands)?,
            term => Wanted::of(term, lead, self),
        };
        self.expect_result(ty, wanted)
    }

    #[inline(always)]
    pub(super) fn expect_result(&self, ty: Type, wanted: Wanted) -> Result<()> {
        if wanted.accepts(ty, self) { Ok(()) } else { Err(self.wrong_result(ty, wanted.display(self))) }
    }

    #[inline]
    fn check_lead(&self, signature: &Signature, lead: Type) -> Result<()> {
        let data = self.data(lead);
        let has_shape = signature.shape == Shape::Any || (signature.shape == Shape::Vector) == (data.lanes != 0);
        if has_shape && data.class.meets(signature.classes) || !signature.classes.meets(Class::ANY) {
            return Ok(());
        }
        Err(match signature.shape {
            Shape::Any => self.wrong_type(lead, signature.classes),
            Shape::Scalar => self.wrong_type(lead, format_args!("scalar {}", signature.classes)),
            Shape::Vector => self.wrong_type(lead, format_args!("a vector of {}", signature.classes)),
        })
    }

    #[inline]
    fn check_structure(&self, op: Op, ty: Type, operands: &[Operand], function: Option<Function>) -> Result<()> {
        let argument =
            |position: usize| operands.get(position).and_then(|operand| operand.value()).unwrap_or(Value::NONE);
        let type_at = |position| self.type_of(argument(position));
        let returns = || function.map_or(Type::VOID, |function| self.return_type(function));
        match op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract | Op::BranchConditional => Ok(()),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::SelectionMerge | Op::LoopMerge => Ok(()),
            Op::Load | Op::Undef if !self.has_values(ty) => Err(self.wrong_result(ty, "a type that has values")),
            Op::CopyMemory if self.pointee(type_at(0)).is_some_and(|pointee| !self.has_values(pointee)) => {
                Err(self.wrong_value(argument(0), "a pointer to a type that has values"))
            }
            Op::Load => self.check_access(op, &operands[1..]),
            Op::Store => {
                self.check_access(op, &operands[2..])?;
                self.check_writable(argument(0))?;
                self.pointee(type_at(0)).map_or(Ok(()), |pointee| self.expect_type(argument(1), pointee))
            }
            Op::CopyMemory => {
                self.check_writable(argument(0))?;
                self.pointee(type_at(0))
                    .map_or(Ok(()), |pointee| self.expect(argument(1), Wanted::Pointer(None, pointee)))
            }
            Op::Select => {
                self.expect_type(argument(2), ty)?;
                self.expect(
                    argument(0),
                    Wanted::Shaped(Type::BOOL, if type_at(0) == Type::BOOL { Type::BOOL } else { ty }),
                )
            }
            Op::CompositeInsert => self.expect_type(argument(0), self.descend(ty, &operands[2..])?),
            Op::CompositeConstruct => self.check_parts(ty, operands, true),
            Op::CompositeConstructReplicateEXT => self.check_replicate(ty, operands[0]),
            Op::VectorShuffle => self.check_shuffle(argument(0), argument(1), &operands[2..]),
            Op::Bitcast => self.check_bitcast(ty, argument(0)),
            Op::FunctionCall => self.check_call(operands),
            Op::Switch => self.check_switch(type_at(0), operands),
            Op::Return if returns() != Type::VOID => {
                Err(self.wrong_type(Type::VOID, Wanted::Exactly(returns()).display(self)))
            }
            Op::ReturnValue => self.expect_type(argument(0), returns()),
            Op::Variable | Op::UntypedVariableKHR => self.check_variable(ty, operands, function.is_some()),
            Op::Line | Op::Source | Op::debug_function => {
                let file = operands
                    .iter()
                    .find(|file| !matches!(file, Operand::Literal(_) | Operand::Enum(..) | Operand::Text(_)));
                let other = file.filter(|file| file.value().is_none_or(|file| self.op(file) != Op::String));
                other.map_or(Ok(()), |&other| Err(self.wrong_kind(other, "a `String`, as the file")))
            }
            Op::GroupBroadcast if let Err(error) = self.expect_lanes(argument(2), Class::INT, 1..=3) => Err(error),
            Op::ArrayLength if ty != Type::U32 => Err(self.wrong_result(ty, "`u32`")),
            glsl::Frexp | opencl::frexp | opencl::lgamma_r | opencl::remquo => {
                let (integers, wanted) =
                    (self.pointee(type_at(operands.len() - 1)), Wanted::Classed(Class::INT, Some(ty)));
                let misfit = integers.filter(|&integers| !wanted.accepts(integers, self));
                misfit.map_or(Ok(()), |misfit| Err(self.wrong_type(misfit, wanted.display(self))))
            }
            Op::ArrayLength => self.check_array_length(argument(0), operands[1]),
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
                self.check_generic_cast(op, ty, argument(0))
            }
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => self.check_untyped_chain(op, ty, operands),
            Op::MatrixTimesScalar => match (self.kind(ty), self.part_type(ty, 0)) {
                (TypeKind::Matrix(..) | TypeKind::Other(_), Some(part)) => {
                    self.expect_type(argument(1), self.scalar(part))
                }
                _ => Err(self.wrong_result(ty, "a matrix")),
            },
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples
            | Op::ImageQueryLod => self.check_image_query(op, ty, argument(0), argument(1)),
            Op::ImageTexelPointer => self.check_texel_pointer(ty, argument(0), argument(1)),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.expect_type(argument(1), type_at(0)),
            Op::Phi => {
                Err(Error::mismatch(ErrorKind::Misplaced, "a phi after other instructions", "phis first in a block"))
            }
            Op::global_id | Op::local_id | Op::workgroup_id | Op::workgroup_count | Op::workgroup_size => {
                match operands {
                    &[Operand::Literal(axis @ 3..)] => {
                        Err(Error::mismatch(ErrorKind::Operands, format_args!("the axis {axis}"), "0, 1 or 2"))
                    }
                    _ => Ok(()),
                }
            }
            // Arithmetic, comparisons and conversions, of which the signature says all.
            _ if matches!(op.signature(), Some(Signature { operands: [Term::Same | Term::Alike, ..], .. })) => Ok(()),
            _ if op.is_constant() => self.check_constant(op, ty, operands),
            _ if images::access(op).is_some() => self.check_image_access(op, ty, operands),
            _ => self.check_synchronization(op, operands).and_then(|()| self.check_opaque(op, ty, operands)),
        }
    }

    #[inline(always)]
    pub(super) fn expect(&self, value: Value, wanted: Wanted) -> Result<()> {
        if wanted.accepts(self.type_of(value), self) { Ok(()) } else { Err(self.unwanted(value, wanted)) }
    }

    #[cold]
    fn unwanted(&self, value: Value, wanted: Wanted) -> Error {
        self.wrong_value(value, wanted.display(self))
    }

    #[inline]
    pub(super) fn expect_type(&self, value: Value, ty: Type) -> Result<()> {
        self.expect(value, Wanted::Exactly(ty))
    }

    #[cold]
    pub(super) fn wrong_kind(&self, operand: Operand, needed: &str) -> Error {
        Error::mismatch(ErrorKind::Operands, format_args!("`{}`", self.display(operand)), needed)
    }

    #[cold]
    pub(super) fn wrong_result(&self, ty: Type, needed: impl core::fmt::Display) -> Error {
        Error::mismatch(ErrorKind::Type, format_args!("the result type `{}`", self.display(ty)), needed)
    }

    pub(super) fn check_parameter(&self, parameter: Value) -> Result<()> {
        self.expect(parameter, Wanted::Something)
    }

    /// With `spreads`, a vector may be made of shorter vectors as well as scalars.
    pub(super) fn check_parts(&self, ty: Type, parts: &[Operand], spreads: bool) -> Result<()> {
        let mut count = 0;
        for &part in parts {
            let part = part.value().ok_or_else(|| self.wrong_kind(part, "a value"))?;
            match (self.kind(ty), self.kind(self.type_of(part))) {
                (TypeKind::Vector(scalar, _), TypeKind::Vector(given, lanes)) if spreads && given == scalar => {
                    count += u64::from(lanes)
                }
                (TypeKind::Other(_), _) => count += 1,
                _ => {
                    self.part_type(ty, count).map_or(Ok(()), |wanted| self.expect_type(part, wanted))?;
                    count += 1;
                }
            }
        }
        match (self.part_count(ty), self.kind(ty)) {
            (Some(needed), _) if needed != count => Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("{count} parts"),
                format_args!("{needed} for `{}`", self.display(ty)),
            )),
            (Some(_), _) | (_, TypeKind::Array(..) | TypeKind::Other(_)) => Ok(()),
            _ => Err(self.wrong_result(ty, "a composite of a fixed size")),
        }
    }

    pub(super) fn check_replicate(&self, ty: Type, part: Operand) -> Result<()> {
        let part = part.value().ok_or_else(|| self.wrong_kind(part, "a value"))?;
        let first = self.part_type(ty, 0).ok_or_else(|| self.wrong_result(ty, "a composite"))?;
        let members = self.members(ty).filter(|_| self.kind(ty) == TypeKind::Struct);
        members.chain([first]).try_for_each(|wanted| self.expect_type(part, wanted))
    }

    fn check_shuffle(&self, first: Value, second: Value, picks: &[Operand]) -> Result<()> {
        let scalar = self.scalar(self.type_of(first));
        let lanes = |value: Value| match self.kind(self.type_of(value)) {
            TypeKind::Vector(given, lanes) if given == scalar => Ok(lanes),
            _ => Err(self.wrong_value(value, format_args!("a vector of `{}`", self.display(scalar)))),
        };
        let count = lanes(first)? + lanes(second)?;
        // All ones picks an undefined lane.
        match picks.iter().filter_map(|pick| pick.literal()).find(|&pick| pick >= count && pick != u32::MAX) {
            Some(pick) => Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("the lane {pick}"),
                format_args!("one below {count}"),
            )),
            None => Ok(()),
        }
    }

    fn check_bitcast(&self, ty: Type, value: Value) -> Result<()> {
        let (to, from) = (self.data(ty), self.data(self.type_of(value)));
        let is_address = |class: Class| class.meets(Class::POINTER.or(Class::INT));
        let bits = |width: u32, lanes: u32| if lanes == UNKNOWN_LANES { width } else { width * lanes.max(1) };
        let fits = match to.class.meets(Class::NUMBER) && from.class.meets(Class::NUMBER) {
            true => bits(to.width, to.lanes) == bits(from.width, from.lanes),
            false => is_address(to.class) && is_address(from.class),
        };
        if fits {
            Ok(())
        } else {
            Err(self.wrong_value(value, format_args!("numbers or a pointer with the bits of `{}`", self.display(ty))))
        }
    }

    fn check_call(&self, operands: &[Operand]) -> Result<()> {
        let [Operand::Function(callee), ref arguments @ ..] = *operands else { return Ok(()) };
        let parameters = self.parameters(callee);
        if arguments.len() != parameters.len() {
            return Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("{} arguments", arguments.len()),
                parameters.len(),
            ));
        }
        let arguments = arguments.iter().filter_map(|argument| argument.value());
        arguments
            .zip(parameters)
            .try_for_each(|(argument, &parameter)| self.expect_type(argument, self.type_of(parameter)))
    }

    fn check_switch(&self, selector: Type, operands: &[Operand]) -> Result<()> {
        let words = self.width(selector).div_ceil(32) as usize;
        let cases = operands[2..].chunks(words + 1);
        let is_case = |case: &[Operand]| {
            case.iter().position(|part| part.literal().is_none()) == Some(words) && case[words].block().is_some()
        };
        if !cases.clone().all(is_case) {
            return Err(Error::mismatch(
                ErrorKind::Operands,
                "other operands",
                format_args!("cases of {words} words and a block"),
            ));
        }
        // Cases are mostly few or in order, and then need no sorting.
        let compare = |left: &&[Operand], right: &&[Operand]| {
            left[..words]
                .iter()
                .rev()
                .map(|word| word.literal())
                .cmp(right[..words].iter().rev().map(|word| word.literal()))
        };
        let repeats = if cases.len() <= 16 {
            cases
                .clone()
                .enumerate()
                .any(|(index, case)| cases.clone().take(index).any(|earlier| compare(&earlier, &case).is_eq()))
        } else if cases.clone().is_sorted_by(|left, right| compare(left, right).is_lt()) {
            false
        } else {
            let mut sorted: Vec<_> = cases.collect();
            sorted.heapsort_by(|left, right| compare(left, right).is_lt());
            sorted.array_windows().any(|[a, b]| compare(a, b).is_eq())
        };
        if repeats {
            Err(Error::mismatch(ErrorKind::ControlFlow, "two cases with one literal", "each literal once"))
        } else {
            Ok(())
        }
    }
}

//! Checks names, decorations and execution modes: what each may be put on, and that they do not contradict each other.

use super::Verifier;
use crate::ir::{Module, Operand, TypeKind, Value};
use crate::sort::Heapsort;
use crate::spirv::{BuiltIn, Category, Class, Decoration, Enumerated, FPFastMathMode, Op, Section, StorageClass};
use crate::{Error, ErrorKind, Result};

/// The sorts of thing that can be decorated, as bits.
type Targets = u16;
const MEMBER: Targets = 1 << 0;
const STRUCT: Targets = 1 << 1;
const ARRAY_OR_POINTER: Targets = 1 << 2;
const VARIABLE: Targets = 1 << 3;
const POINTER_PARAMETER: Targets = 1 << 4;
const CONSTANT: Targets = 1 << 5;
const SPECIALIZED_SCALAR: Targets = 1 << 6;
const FUNCTION: Targets = 1 << 7;
const WRAPPING: Targets = 1 << 8;
const CONVERSION: Targets = 1 << 9;
const RESOURCE: Targets = 1 << 10;
const INTERFACE: Targets = 1 << 11;
const OTHER_TYPE: Targets = 1 << 12;
const OTHER: Targets = 1 << 13;

/// Stands for the member in a decoration of the owner itself.
const WHOLE: u32 = u32::MAX;

/// No one thing has both.
const EXCLUSIVE: &[(Decoration, Decoration)] = &[
    (Decoration::Block, Decoration::BufferBlock),
    (Decoration::RowMajor, Decoration::ColMajor),
    (Decoration::Restrict, Decoration::Aliased),
    (Decoration::FPFastMathMode, Decoration::NoContraction),
    (Decoration::BuiltIn, Decoration::Location),
    (Decoration::BuiltIn, Decoration::Component),
];

/// What a decoration may be put on (specification 3.2.20, Decoration), as bits and in words.
fn allowed(decoration: Decoration, parameters: &[Operand]) -> (Targets, &'static str) {
    use Decoration as D;
    match decoration {
        D::SpecId => (SPECIALIZED_SCALAR, "a scalar specialization constant"),
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => (STRUCT, "a struct type"),
        D::ArrayStride => (ARRAY_OR_POINTER, "an array or pointer type"),
        D::RowMajor | D::ColMajor | D::MatrixStride => (MEMBER, "a member of a struct"),
        D::BuiltIn if parameters == [BuiltIn::WorkgroupSize.into()] => {
            (VARIABLE | CONSTANT, "a variable or a constant")
        }
        D::RelaxedPrecision => (!(ARRAY_OR_POINTER | OTHER_TYPE), "a value or a member"),
        D::Constant => (VARIABLE, "a variable"),
        D::BuiltIn | D::Invariant => (VARIABLE | MEMBER, "a variable or a member"),
        D::Binding | D::DescriptorSet | D::InputAttachmentIndex => (RESOURCE, "a variable that the host binds"),
        D::Index => (INTERFACE, "an input or an output"),
        D::Location | D::Component => (INTERFACE | MEMBER, "an input, an output or a member"),
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::PerPrimitiveEXT | D::PerVertexKHR => {
            (INTERFACE | POINTER_PARAMETER | MEMBER, "an input, an output or a member")
        }
        D::Restrict | D::Volatile | D::Coherent | D::NonWritable | D::NonReadable => {
            (VARIABLE | POINTER_PARAMETER | MEMBER, "a variable, a pointer parameter or a member")
        }
        D::XfbBuffer | D::XfbStride | D::Stream => (VARIABLE | MEMBER, "a variable or a member"),
        D::Aliased | D::RestrictPointer | D::AliasedPointer => {
            (VARIABLE | POINTER_PARAMETER, "a variable or a pointer parameter")
        }
        D::LinkageAttributes => (VARIABLE | FUNCTION, "a variable or a function"),
        D::NoSignedWrap | D::NoUnsignedWrap => (WRAPPING, "integer arithmetic that can wrap"),
        D::FPRoundingMode | D::SaturatedConversion => (CONVERSION, "a conversion"),
        D::Uniform | D::UniformId | D::FuncParamAttr | D::FPFastMathMode | D::NoContraction | D::NonUniform => {
            (!(MEMBER | STRUCT | ARRAY_OR_POINTER | OTHER_TYPE), "a value")
        }
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId | D::CounterBuffer => {
            (!MEMBER, "anything but a member")
        }
        _ => (Targets::MAX, ""),
    }
}

/// The sorts that `owner` is of.
fn sorts(module: &Module, owner: Value) -> Targets {
    let (op, ty) = (module.op(owner), module.type_of(owner));
    match op {
        Op::TypeStruct => STRUCT,
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => ARRAY_OR_POINTER,
        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT if module.class(ty) == Class::POINTER => {
            POINTER_PARAMETER
        }
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantDataKHR => {
            CONSTANT | SPECIALIZED_SCALAR
        }
        Op::Function => FUNCTION,
        Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate | Op::ExtInst => WRAPPING,
        _ if op.set().is_extended() => WRAPPING | CONVERSION,
        Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF => CONVERSION,
        Op::UConvert | Op::SConvert | Op::FConvert | Op::SatConvertSToU | Op::SatConvertUToS => CONVERSION,
        _ if op.is_type() => OTHER_TYPE,
        _ if op.is_constant() => CONSTANT,
        _ if op.is_variable() => match module.storage_class(ty).unwrap_or(StorageClass::Function) {
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => VARIABLE | RESOURCE,
            StorageClass::AtomicCounter | StorageClass::TileAttachmentQCOM => VARIABLE | RESOURCE,
            StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => VARIABLE,
            StorageClass::PushConstant | StorageClass::CrossWorkgroup | StorageClass::Generic => VARIABLE,
            _ => VARIABLE | INTERFACE,
        },
        _ => OTHER,
    }
}

fn is_workgroup_size(module: &Module, constant: Value) -> bool {
    let mut lengths = module.operands(constant).iter().filter_map(|part| module.int_value(part.value()?));
    let ty = module.type_of(constant);
    module.lanes(ty) == Some(3) && module.class(ty).meets(Class::INT) && lengths.all(|length| length > 0)
}

fn allows_its_parts(flags: FPFastMathMode) -> bool {
    !flags.contains(FPFastMathMode::AllowTransform)
        || flags.contains(FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc)
}

impl Verifier {
    #[inline]
    pub(super) fn check_annotations(&mut self, module: &Module, owner: Value) -> Result<()> {
        if module.annotations(owner).next().is_none() { Ok(()) } else { self.check_each_annotation(module, owner) }
    }

    fn check_each_annotation(&mut self, module: &Module, owner: Value) -> Result<()> {
        self.decorations.clear();
        for annotation in module.annotations(owner) {
            self.check_annotation(module, owner, annotation)
                .map_err(|error| module.locate_in_function(None, annotation, error))?;
        }
        if self.decorations.len() > 1 {
            self.decorations.heapsort();
            self.check_agreement(module)?;
        }
        self.decorations.dedup_by_key(|entry| (entry.0, entry.1));
        let has_built_in = |entry: &&(u32, u32, Value)| entry.0 != WHOLE && entry.1 == Decoration::BuiltIn.word();
        match self.decorations.iter().filter(has_built_in).count() {
            count if count == 0 || count >= module.operands(owner).len() => Ok(()),
            _ => Err(Error::mismatch(ErrorKind::Misplaced, "some members that are built in", "all or none")),
        }
    }

    fn check_annotation(&mut self, module: &Module, owner: Value, annotation: Value) -> Result<()> {
        self.check_global_uses(module, annotation)?;
        let (op, operands) = (module.op(annotation), module.operands(annotation));
        if op.section() == Section::ExecutionMode && module.op(owner) != Op::Function {
            return Err(Error::mismatch(ErrorKind::Misplaced, module.op(owner), "a function"));
        }
        // Only an annotation of a member starts with a literal.
        let member = operands.first().and_then(|operand| operand.literal());
        if let Some(member) = member {
            let ty = module.type_of(owner);
            if !module.op(owner).is_type() || module.kind(ty) != TypeKind::Struct {
                return Err(Error::mismatch(ErrorKind::Misplaced, module.op(owner), "a struct type"));
            }
            module.descend(ty, &[member.into()])?;
        }
        let [Operand::Enum(kind, word), ref parameters @ ..] = operands[usize::from(member.is_some())..] else {
            return Ok(());
        };
        let takes_ids =
            kind.enumerant(word).is_some_and(|known| known.parameters.iter().any(|slot| slot.category == Category::Id));
        if takes_ids != matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId) {
            let needed = if takes_ids { "an instruction whose name has `Id`" } else { "one whose name has no `Id`" };
            return Err(Error::mismatch(
                ErrorKind::Operands,
                format_args!("`{}` in `{op}`", kind.display(word)),
                needed,
            ));
        }
        if kind != Decoration::KIND {
            return Ok(());
        }
        let (targets, needed) = allowed(Decoration(word), parameters);
        if targets & if member.is_some() { MEMBER } else { sorts(module, owner) } == 0 {
            let found = if member.is_some() {
                "a member of a `TypeStruct`".into()
            } else {
                format!("a `{}`", module.op(owner))
            };
            return Err(Error::mismatch(ErrorKind::Misplaced, found, needed));
        }
        match (Decoration(word), parameters) {
            (Decoration::Alignment, &[Operand::Literal(alignment)]) => super::memory::check_alignment(alignment)?,
            (Decoration::FPFastMathMode, &[Operand::Enum(_, flags)]) if !allows_its_parts(FPFastMathMode(flags)) => {
                let needed = "`AllowContract` and `AllowReassoc` with it";
                return Err(Error::mismatch(ErrorKind::Operands, "`AllowTransform`", needed));
            }
            (Decoration::BuiltIn, _) if module.op(owner).is_constant() && !is_workgroup_size(module, owner) => {
                return Err(module.wrong_value(owner, "three integers above 0, as a workgroup size"));
            }
            (Decoration::AlignmentId | Decoration::MaxByteOffsetId | Decoration::UniformId, &[id])
            | (Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT, &[id]) => {
                module.expect_constant(id.value().ok_or_else(|| module.wrong_kind(id, "a constant"))?)?
            }
            // Tools take this one for no offset at all.
            (Decoration::Offset, &[Operand::Literal(u32::MAX)]) => {
                return Err(Error::mismatch(ErrorKind::Layout, "the highest 32-bit offset", "a lower one"));
            }
            // Its components are numbered four to a location, in 32 bits.
            (Decoration::Location, &[Operand::Literal(location)]) if location.checked_mul(4).is_none() => {
                return Err(Error::mismatch(
                    ErrorKind::Operands,
                    format_args!("the location {location}"),
                    "a lower one",
                ));
            }
            (Decoration::UserSemantic | Decoration::FuncParamAttr, _) => {}
            _ => self.decorations.push((member.unwrap_or(WHOLE), word, annotation)),
        }
        Ok(())
    }

    fn check_agreement(&self, module: &Module) -> Result<()> {
        let clash = |first: Value, second: Value| {
            let found = format_args!("`{}` too", module.display_instruction(first.min(second)));
            let error = Error::mismatch(ErrorKind::Misplaced, found, "only one of the two");
            Err(module.locate_in_function(None, first.max(second), error))
        };
        for same_target in self.decorations.chunk_by(|left, right| left.0 == right.0) {
            for &[(member, first_kind, first), (_, second_kind, second)] in same_target.array_windows() {
                // Lowering drops an exact repeat, but not on a member.
                let is_dropped = member == WHOLE && module.operands(first) == module.operands(second);
                if first_kind == second_kind && !is_dropped {
                    return clash(first, second);
                }
            }
            let find = |decoration: Decoration| same_target.iter().find(|entry| entry.1 == decoration.word());
            if let Some((first, second)) =
                EXCLUSIVE.iter().find_map(|&(first, second)| Some((find(first)?, find(second)?)))
            {
                return clash(first.2, second.2);
            }
        }
        Ok(())
    }
}

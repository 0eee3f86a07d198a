//! Replaces each emulated type by what stands for it, in every type, constant and instruction.

use alloc::vec::Vec;

use super::access::Contents;
use super::native::{Form, Native, is_standard, stored_width};
use super::{lacking, types_in};
use crate::Result;
use crate::ir::{Annotations, Builder, Edit, Item, Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Decoration, Op, StorageClass};

/// Positions in a pair of replacements: for values and private memory, and for memory that others see.
const PLAIN: usize = 0;
const SHARED: usize = 1;

#[derive(Debug, Default)]
pub struct Retype {
    types: Vec<[Type; 2]>,
    constants: Vec<[Value; 2]>,
}

impl Retype {
    pub fn run(&mut self, module: &mut Module, native: Native, contents: &Contents) -> Result<()> {
        self.types.clear();
        self.types.extend(module.types().map(|ty| [ty; 2]));
        self.constants.clear();
        self.constants.extend((0..module.value_count() as u32).map(|index| [Value(index); 2]));
        let mut pass = Pass { module, native, contents, types: &mut self.types, constants: &mut self.constants };
        pass.annotations();
        pass.all_types();
        pass.globals()?;
        pass.functions()?;
        module.rewrite(false, is_ill_typed, |builder, value| Ok(mend(builder, value)))
    }
}

struct Pass<'a> {
    module: &'a mut Module,
    native: Native,
    contents: &'a Contents,
    types: &'a mut [[Type; 2]],
    constants: &'a mut [[Value; 2]],
}

impl Pass<'_> {
    fn new_type(&self, ty: Type, variant: usize) -> Type {
        self.types.get(ty.index()).map_or(ty, |pair| pair[variant])
    }

    fn variant(&self, class: StorageClass) -> usize {
        if self.native.is_shared(class) { SHARED } else { PLAIN }
    }

    fn all_types(&mut self) {
        let old = self.module.types();
        let recursive: Vec<_> = self.module.types().filter(|&ty| self.module.is_recursive(ty)).collect();
        for ty in old {
            let differs = self.contents.of(ty).pieces > 0 && !self.native.holds_as_stored();
            let mut make = |variant| match self.module.is_recursive(ty) {
                true => self.module.declare_struct(),
                false => self.make_type(ty, variant),
            };
            let plain = make(PLAIN);
            self.types[ty.index()] = [plain, if differs { make(SHARED) } else { plain }];
        }
        for (ty, variant) in recursive.into_iter().flat_map(|ty| [(ty, PLAIN), (ty, SHARED)]) {
            let (declared, body) = (self.new_type(ty, variant), self.with_new_parts(ty, variant));
            self.module.define_struct(declared, body);
        }
    }

    fn make_type(&mut self, ty: Type, variant: usize) -> Type {
        let (width, signed) = (self.module.width(ty), self.module.class(ty) == Class::SIGNED);
        let is_decorated = variant == SHARED && !self.native.is_kernel;
        match (self.native.form(self.module, ty), self.module.kind(ty)) {
            (Form::Promoted, TypeKind::Int { .. }) => {
                let container = self.native.container(width).filter(|_| variant == PLAIN);
                self.module.int_type(container.unwrap_or(stored_width(width)), signed)
            }
            (Form::Limbs, _) => self.limbs_type(width.div_ceil(u64::BITS), is_decorated),
            (Form::Lanes, TypeKind::Vector(scalar, lanes)) => {
                let array = self.module.array_type(self.new_type(scalar, variant), lanes);
                let stride = stored_width(width) / u8::BITS;
                if is_decorated { self.module.decorated_type(array, Decoration::ArrayStride, stride) } else { array }
            }
            (_, kind) => {
                let variant = if let TypeKind::Pointer(class, _) = kind { self.variant(class) } else { variant };
                let changes = self.module.type_operands(ty).iter().any(|&operand| match operand {
                    Operand::Type(part) => !matches!(kind, TypeKind::Other(_)) && self.new_type(part, variant) != part,
                    Operand::Value(count) => self.emulated_count(count).is_some(),
                    _ => false,
                });
                if changes { self.with_new_parts(ty, variant) } else { ty }
            }
        }
    }

    /// Laid out, the pairs are a struct, since an array in a uniform buffer cannot be packed.
    fn limbs_type(&mut self, pairs: u32, is_decorated: bool) -> Type {
        let pair = self.module.vector_type(Type::U32, 2);
        if pairs == 1 {
            return pair;
        } else if !is_decorated {
            return self.module.array_type(pair, pairs);
        }
        let mut offsets = Annotations::NONE;
        (0..pairs)
            .for_each(|index| offsets.add(self.module, Op::MemberDecorate, (index, Decoration::Offset, 8 * index)));
        self.module.intern_type(Op::TypeStruct, crate::ir::Repeated(pair, pairs), offsets)
    }

    fn with_new_parts(&mut self, ty: Type, variant: usize) -> Type {
        let mut operands = self.module.type_operands(ty).to_vec();
        for operand in &mut operands {
            *operand = match *operand {
                Operand::Type(part) if !matches!(self.module.kind(ty), TypeKind::Other(_)) => {
                    self.new_type(part, variant).into()
                }
                other => self.native_count(other),
            };
        }
        let annotations = self.module.copy_annotations(ty, |_, _| true);
        self.module.intern_type(self.module.op(ty.declaration(self.module)), &operands[..], annotations)
    }

    /// The value of an integer constant of an emulated type.
    fn emulated_count(&self, value: Value) -> Option<u32> {
        let count = self.module.int_value(value).filter(|_| self.native.form_of(self.module, value) != Form::Native)?;
        Some(count.try_into().unwrap_or(u32::MAX))
    }

    /// A length or a size in a type or an annotation, as a `u32` if its own type is emulated.
    fn native_count(&mut self, operand: Operand) -> Operand {
        operand
            .value()
            .and_then(|value| self.emulated_count(value))
            .map_or(operand, |count| self.module.u32(count).into())
    }

    fn annotations(&mut self) {
        for value in (0..self.module.value_count() as u32).map(Value) {
            let count = if self.module.op(value).is_annotation() { self.module.operands(value).len() } else { 0 };
            for position in 0..count {
                self.module.operands_mut(value)[position] = self.native_count(self.module.operands(value)[position]);
            }
        }
    }

    fn globals(&mut self) -> Result<()> {
        let old = self.module.globals()[..].to_vec();
        let is_interned = |op: Op| op.is_constant() && !op.is_distinct() || op == Op::Undef;
        for &value in &old {
            self.check(value).map_err(|error| self.module.locate(value, error))?;
        }
        for &value in &old {
            let (op, ty) = (self.module.op(value), self.module.type_of(value));
            if is_interned(op) && self.new_type(ty, PLAIN) != ty || is_interned(op) && self.new_type(ty, SHARED) != ty {
                self.constants[value.index()] = [PLAIN, SHARED].map(|variant| self.make_constant(value, variant));
            }
        }
        for &value in &old {
            if !is_interned(self.module.op(value)) {
                self.in_place(value);
            }
        }
        // An initializer may come after its variable.
        old.iter()
            .try_for_each(|&value| self.check_initializer(value).map_err(|error| self.module.locate(value, error)))?;
        // An old composite may hold the address of a variable whose type has changed. Old types still name old lengths.
        let mut globals = core::mem::take(self.module.globals_mut());
        let is_replaced = |value: &Value| self.constants.get(value.index()).is_some_and(|new| !new.contains(value));
        globals.retain(|value| !is_replaced(value) || self.module.int_value(*value).is_some());
        *self.module.globals_mut() = globals;
        Ok(())
    }

    fn make_constant(&mut self, value: Value, variant: usize) -> Value {
        let (op, old) = (self.module.op(value), self.module.type_of(value));
        let (ty, mut operands) = (self.new_type(old, variant), self.module.operands(value).to_vec());
        if op != Op::Constant {
            operands.iter_mut().for_each(|operand| *operand = self.new_operand(*operand, variant));
            return self.module.global(op, ty, &operands[..]);
        }
        let mut words: Vec<_> = operands.iter().filter_map(|word| word.literal()).collect();
        if self.native.form(self.module, old) != Form::Limbs {
            return self.module.bits(ty, &words);
        }
        let is_negative = self.module.class(old) == Class::SIGNED && words.last().is_some_and(|&top| (top as i32) < 0);
        words.resize(words.len().next_multiple_of(2), if is_negative { u32::MAX } else { 0 });
        let words: Vec<_> = words.into_iter().map(|word| self.module.u32(word)).collect();
        let pair = self.module.vector_type(Type::U32, 2);
        let pairs: Vec<_> = words.chunks(2).map(|words| self.module.composite(pair, words)).collect();
        if ty == pair { pairs[0] } else { self.module.composite(ty, &pairs) }
    }

    fn new_operand(&self, operand: Operand, variant: usize) -> Operand {
        match operand {
            Operand::Value(value) => self.constants.get(value.index()).map_or(value, |pair| pair[variant]).into(),
            other => other,
        }
    }

    fn in_place(&mut self, value: Value) {
        let ty = self.module.type_of(value);
        let class = self.module.storage_class(ty).filter(|_| self.module.op(value).is_variable());
        let variant = class.map_or(PLAIN, |class| self.variant(class));
        self.module.set_type(value, self.new_type(ty, PLAIN));
        for position in 0..self.module.operands(value).len() {
            self.module.operands_mut(value)[position] =
                self.new_operand(self.module.operands(value)[position], variant);
        }
    }

    fn functions(&mut self) -> Result<()> {
        let mut values = Vec::new();
        for function in self.module.functions() {
            let module = &*self.module;
            values.clear();
            values.push(function.declaration(module));
            values.extend(module.parameters(function).iter().chain(module.locals(function)));
            values.extend(module.body(function));
            let is_entry = module.entry_points().iter().any(|entry| entry.function == function);
            for &parameter in module.parameters(function).iter().filter(|_| is_entry) {
                self.check_argument(module.type_of(parameter)).map_err(|error| module.locate(parameter, error))?;
            }
            for &value in &values {
                self.check(value).map_err(|error| self.module.locate(value, error))?;
                self.in_place(value);
            }
        }
        Ok(())
    }

    /// Refuses what would not mean the same with the new types.
    fn check(&self, value: Value) -> Result<()> {
        let (module, op, ty) = (&*self.module, self.module.op(value), self.module.type_of(value));
        let refuse = |found: Option<Type>, place| found.map_or(Ok(()), |ty| Err(lacking(module, ty, place)));
        let holds = |ty: Type| if ty.index() < self.types.len() { self.contents.of(ty) } else { Default::default() };
        let named = module.operands(value).iter().filter_map(|operand| operand.ty());
        refuse({ named }.find(|&ty| self.new_type(ty, PLAIN) != ty), "an instruction that names it")?;
        match module.kind(ty) {
            TypeKind::Other(_) => {
                let is_odd = |&part: &Type| holds(part).pieces > 0 && !is_standard(module.width(part));
                refuse(module.members(ty).find(is_odd), "this type")
            }
            // A generic pointer to a local sees it as memory that others see.
            TypeKind::Pointer(class, pointee)
                if matches!(op, Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit)
                    && self.new_type(pointee, PLAIN) != self.new_type(pointee, SHARED)
                    && class != StorageClass::CrossWorkgroup =>
            {
                refuse(Some(pointee), "memory behind a generic pointer")
            }
            _ if op == Op::SpecConstant => refuse(holds(ty).limbs, "a specialization constant"),
            _ if op == Op::SpecConstantOp => {
                refuse(types_in(module, value).find(|&ty| holds(ty).pieces > 0), "a specialization constant")
            }
            TypeKind::Pointer(class, pointee) if self.native.is_shared(class) => match (class, holds(pointee)) {
                (StorageClass::Input | StorageClass::Output, holds) => {
                    refuse(holds.lanes.or(holds.limbs), "an interface")
                }
                (StorageClass::Uniform, holds) if op.is_variable() => {
                    let is_block = module.decoration(module.innermost_element(pointee), Decoration::Block).is_some();
                    refuse(holds.lanes.filter(|_| is_block), "a uniform buffer")
                }
                (_, holds) => refuse(holds.aligned.filter(|_| self.native.is_kernel), "memory that the host sees"),
            },
            _ => Ok(()),
        }
    }

    /// The host passes a kernel's argument in its own size.
    fn check_argument(&self, ty: Type) -> Result<()> {
        let ty = self
            .module
            .pointee(ty)
            .filter(|_| self.module.storage_class(ty) == Some(StorageClass::Function))
            .unwrap_or(ty);
        match self.new_type(ty, PLAIN) == self.new_type(ty, SHARED) && self.contents.of(ty).aligned.is_none() {
            true => Ok(()),
            false => Err(lacking(self.module, ty, "a kernel's argument")),
        }
    }

    /// A specialization constant has only its plain form.
    fn check_initializer(&self, value: Value) -> Result<()> {
        let initializer = self.module.argument(value, 1).filter(|_| self.module.op(value) == Op::Variable);
        match initializer.map(|initializer| self.module.type_of(initializer)) {
            Some(ty) if Some(ty) != self.module.pointee(self.module.type_of(value)) => {
                Err(lacking(self.module, ty, "a specialized initializer"))
            }
            _ => Ok(()),
        }
    }
}

/// Whether it is a copy that has become needless or a cast, or an access to an integer that is narrower in memory.
fn is_ill_typed(module: &Module, value: Value) -> bool {
    let type_at = |position| module.type_of(module.argument(value, position).unwrap_or(value));
    match module.op(value) {
        Op::CopyObject => {
            module.decoration(value, Decoration::NonUniform).is_none() || module.type_of(value) != type_at(0)
        }
        Op::CopyLogical | Op::Bitcast => module.type_of(value) == type_at(0),
        Op::Load => module.pointee(type_at(0)).is_some_and(|stored| stored != module.type_of(value)),
        Op::Store => module.pointee(type_at(0)).is_some_and(|stored| stored != type_at(1)),
        _ => false,
    }
}

fn mend(builder: &mut Builder, value: Value) -> Edit {
    let (ty, first) = (builder.type_of(value), builder.argument(value, 0).unwrap_or(value));
    let stored = builder.pointee(builder.type_of(first)).unwrap_or(ty);
    let convert = |builder: &mut Builder, ty: Type, value: Value| {
        let op = if builder.class(ty) == Class::SIGNED { Op::SConvert } else { Op::UConvert };
        builder.fixed(op, Some(ty), &[value.into()])
    };
    match builder.op(value) {
        Op::Load => {
            let narrow = builder.inst(Op::Load, Some(stored), crate::ir::Tail(value, 0));
            Edit::Replace(convert(builder, ty, narrow))
        }
        Op::Store => {
            let wide = builder.argument(value, 1).unwrap_or(value);
            builder.operands_mut(value)[1] = convert(builder, stored, wide).into();
            Edit::Keep
        }
        _ if builder.type_of(first) == ty => Edit::Replace(first),
        _ => Edit::Replace(builder.bitcast(ty, first)),
    }
}

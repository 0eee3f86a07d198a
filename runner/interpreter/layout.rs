//! The library's layouts under one specialization, with a fault where a type has none.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use spirvgen::ir::{self, LayoutRules, Operand, Part, TypeKind};
use spirvgen::spirv::Decoration;
use spirvgen::{Module, Type, Value};

use super::datum::Pointer;
use super::fault::{Fault, Result, beyond_limit, unmodelled};

/// SPIR-V's limit for structs. It bounds every recursion over types and values.
const MOST_DEPTH: u32 = 255;
/// The most parts of one composite that is held as a value, outside memory.
const MOST_HELD_PARTS: u64 = 1 << 24;

pub(super) struct Layouts {
    module: Rc<Module>,
    /// The specialization constants so far, which may be the lengths of arrays.
    pub specialized: HashMap<Value, u64>,
    /// One for each set of rules, made when first needed.
    tables: [OnceCell<ir::Layouts>; 4],
    /// What [`Pointer::matrix`] counts in, from 1.
    matrix_forms: RefCell<Vec<Part>>,
}

pub(super) fn first_literal(parameters: Option<&[Operand]>) -> Option<u32> {
    parameters?.first()?.literal()
}

/// Only what `part` says about how matrices are stored.
fn matrix_form(mut part: Part) -> Part {
    (part.ty, part.offset) = (Type::VOID, 0);
    part
}

impl Layouts {
    pub fn new(module: &Rc<Module>) -> Result<Self> {
        // Only a recursive struct comes before its members, so a second pass seldom changes anything.
        let (mut depths, mut has_changed) = (vec![0; module.types().len()], true);
        while std::mem::take(&mut has_changed) {
            for ty in module.types().filter(|&ty| module.pointee(ty).is_none()) {
                let depth = module.members(ty).map(|part| depths[part.index()] + 1).max().unwrap_or(0);
                if depth > MOST_DEPTH {
                    return Err(beyond_limit(format_args!("types that nest {MOST_DEPTH} deep")));
                }
                has_changed |= std::mem::replace(&mut depths[ty.index()], depth) != depth;
            }
        }
        let (specialized, tables, matrix_forms) = Default::default();
        Ok(Self { module: Rc::clone(module), specialized, tables, matrix_forms })
    }

    fn length(&self, length: Value) -> Option<u64> {
        self.module.int_value(length).or_else(|| self.specialized.get(&length).copied())
    }

    #[inline]
    fn table(&self, rules: LayoutRules) -> &ir::Layouts {
        self.tables[rules as usize].get_or_init(|| ir::Layouts::with_lengths(&self.module, rules, |at| self.length(at)))
    }

    #[inline]
    fn whole(&self, ty: Type, pointer: Pointer) -> Part {
        let Some(index) = pointer.matrix.checked_sub(1) else { return ty.into() };
        let mut part = self.matrix_forms.borrow()[index as usize];
        part.ty = ty;
        part
    }

    #[cold]
    fn missing(&self, ty: Type) -> Fault {
        unmodelled(format_args!("`{}` in memory", self.module.display(ty)))
    }

    #[inline]
    pub fn size(&self, ty: Type, rules: LayoutRules) -> Result<u64> {
        self.table(rules).extent(&self.module, ty).map(|extent| extent.size).ok_or_else(|| self.missing(ty))
    }

    /// The number of parts; `None` for a scalar and for a runtime array.
    #[inline]
    pub fn count(&self, ty: Type) -> Option<u64> {
        if let TypeKind::Array(_, length) = self.module.kind(ty) {
            self.length(length)
        } else {
            self.module.part_count(ty)
        }
    }

    /// The number of parts of a composite that is held as a value.
    pub fn held_count(&self, ty: Type) -> Result<usize> {
        match self.count(ty) {
            Some(count @ ..=MOST_HELD_PARTS) => Ok(count as usize),
            Some(_) => Err(beyond_limit(format_args!("{MOST_HELD_PARTS} elements in a value"))),
            None => Err(unmodelled(format_args!("a value of type `{}`", self.module.display(ty)))),
        }
    }

    /// From one part of the array, matrix or vector at `pointer` to the next.
    #[inline]
    pub fn stride(&self, ty: Type, pointer: Pointer) -> Result<u64> {
        self.table(pointer.rules).stride(&self.module, self.whole(ty, pointer)).ok_or_else(|| self.missing(ty))
    }

    /// From one element to the next, for a `pointer` of type `ty`, typed or not, into many of them.
    #[inline]
    pub fn step(&self, ty: Type, element: Type, pointer: Pointer) -> Result<u64> {
        match (self.module.pointee(ty), first_literal(self.module.decoration(ty, Decoration::ArrayStride))) {
            (Some(_), _) => self.stride(ty, pointer),
            (None, Some(stride)) => Ok(stride.into()),
            (None, None) => self.size(element, pointer.rules),
        }
    }

    /// The type and the place of one part of the `ty` at `pointer`. The address of an element wraps around.
    #[inline]
    pub fn part(&self, ty: Type, pointer: Pointer, index: u64) -> Result<(Type, Pointer)> {
        let at = |offset: u64| Pointer { address: pointer.address.wrapping_add(offset), ..pointer };
        if self.module.kind(ty) != TypeKind::Struct {
            let element = self.module.part_type(ty, 0).ok_or_else(|| self.missing(ty))?;
            return Ok((element, at(index.wrapping_mul(self.stride(ty, pointer)?))));
        }
        let member = self.table(pointer.rules).part(&self.module, ty, index).ok_or_else(|| self.missing(ty))?;
        let (form, mut matrix) = (matrix_form(member), 0);
        if form != Type::VOID.into() {
            let mut forms = self.matrix_forms.borrow_mut();
            if !forms.contains(&form) {
                forms.push(form);
            }
            matrix = forms.iter().take_while(|&&other| other != form).count() as u32 + 1;
        }
        Ok((member.ty, Pointer { matrix, ..at(member.offset) }))
    }
}

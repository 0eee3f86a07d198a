//! Checks the offsets and strides that a module gives against what the target allows.

use alloc::vec::Vec;
use core::fmt::Display;

use super::Conversion;
use crate::hash::HashMap;
use crate::ir::layout::layout_decoration;
use crate::ir::{Item, LayoutRules, Layouts, Module, Part, Type, TypeKind};
use crate::limits::check_limit;
use crate::lower::Environment;
use crate::lower::memory::survey::is_laid_out;
use crate::sort::Heapsort;
use crate::spirv::{Decoration, Op, StorageClass, Version};
use crate::{Api, Error, ErrorKind, Result};

/// Under the relaxed rules of Vulkan 1.1, a vector may not straddle a multiple of this.
const LINE: u64 = 16;

impl Conversion {
    pub fn check(&mut self, module: &Module, target: &Environment) -> Result<()> {
        self.types.clear();
        let mut sizes = HashMap::default();
        let mut check = |value, class, pointee| {
            let filled = match module.block_decoration(pointee) {
                Some(Decoration::BufferBlock) => LayoutRules::Std430,
                _ => LayoutRules::of(class),
            };
            let rules = match filled {
                _ if target.is_kernel => LayoutRules::C,
                _ if target.allows_scalar_layout() => LayoutRules::Scalar,
                LayoutRules::C => LayoutRules::Std430,
                _ => filled,
            };
            self.types.layouts(module, filled);
            self.types.layouts(module, rules);
            let (given, needed) = (self.types.known_layouts(filled), self.types.known_layouts(rules));
            let is_relaxed = target.api() != Api::Vulkan(Version::V1_0) && rules != LayoutRules::Scalar;
            let block =
                if module.block_decoration(pointee).is_some() { module.innermost_element(pointee) } else { pointee };
            let mut checker = Checker { module, given, needed, filled, rules, is_relaxed, sizes: &mut sizes };
            checker.size(block.into(), 0).map(drop).map_err(|error| module.locate(value, error))
        };
        if target.api() == Api::Universal {
            return Ok(());
        }
        for &global in module.globals().iter().filter(|&&global| module.op(global) == Op::Variable && !target.is_kernel)
        {
            match module.kind(module.type_of(global)) {
                TypeKind::Pointer(class, pointee) if is_laid_out(class) => check(global, class, pointee)?,
                _ => {}
            }
        }
        for ty in module.types() {
            match module.kind(ty) {
                TypeKind::Pointer(
                    class
                    @ (StorageClass::PhysicalStorageBuffer | StorageClass::CrossWorkgroup | StorageClass::Generic),
                    pointee,
                ) if target.is_kernel || class == StorageClass::PhysicalStorageBuffer => {
                    check(ty.declaration(module), class, pointee)?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

struct Checker<'a> {
    module: &'a Module,
    /// Where parts lie: as the module says, and else by the rules `filled`.
    given: &'a Layouts,
    /// How they must be aligned, by `rules`.
    needed: &'a Layouts,
    filled: LayoutRules,
    rules: LayoutRules,
    is_relaxed: bool,
    sizes: &'a mut HashMap<(LayoutRules, Part), u64>,
}

impl Checker<'_> {
    /// Checks a part, and gives the bytes up to the end of its last scalar. What has no layout is reported elsewhere.
    fn size(&mut self, mut part: Part, depth: usize) -> Result<u64> {
        part.offset %= LINE;
        if let Some(&size) = self.sizes.get(&(self.filled, part)) {
            return Ok(size);
        }
        check_limit!(depth + 1, "levels of types", MAX_TYPE_DEPTH)?;
        let size = match self.module.kind(part.ty) {
            TypeKind::Struct => self.structure(part, depth)?,
            TypeKind::Array(..) | TypeKind::RuntimeArray(_) => self.array(part, depth)?,
            TypeKind::Matrix(..) => self.matrix(part)?,
            _ => self.plain_size(part.ty),
        };
        self.sizes.insert((self.filled, part), size);
        Ok(size)
    }

    fn plain_size(&self, ty: Type) -> u64 {
        let is_bool = self.module.scalar(ty) == Type::BOOL;
        (if is_bool { self.filled } else { self.rules }).plain(self.module, ty).map_or(0, |extent| extent.size)
    }

    /// The alignment that the target asks for. A bool has become an integer by then, as wide as `filled` makes it.
    fn align(&self, part: Part) -> u64 {
        let align = |layouts: &Layouts| layouts.extent(self.module, part).map_or(1, |extent| extent.align);
        align(self.needed).min(align(self.given))
    }

    fn structure(&mut self, whole: Part, depth: usize) -> Result<u64> {
        let module = self.module;
        let count = module.part_count(whole.ty).unwrap_or(0);
        let mut members: Vec<_> =
            (0..count).filter_map(|index| Some((index, self.given.part(module, whole, index)?))).collect();
        let is_exact = self.rules == LayoutRules::C;
        if !is_exact {
            members.heapsort_by_key(|(index, part)| (part.offset, *index));
        }
        let is_packed = is_exact && module.decoration(whole.ty, Decoration::CPacked).is_some();
        let (mut free, mut end) = (0u64, 0);
        for (index, member) in members {
            let (offset, size) = (member.offset - whole.offset, self.size(member, depth + 1)?);
            let fault = |needed: &dyn Display| {
                self.fault(format_args!("member {index} of `{}` at offset {offset}", module.display(whole.ty)), needed)
            };
            let is_loose = self.is_relaxed && !is_exact && matches!(module.lanes(member.ty), Some(2..=4));
            let align = match () {
                _ if is_packed => 1,
                _ if is_loose => self.plain_size(module.scalar(member.ty)).min(self.align(member)),
                _ => self.align(member),
            };
            if is_exact && offset != free.next_multiple_of(align) {
                return Err(fault(&free.next_multiple_of(align)));
            } else if offset % align != 0 {
                return Err(fault(&format_args!("a multiple of {align}")));
            } else if offset < free {
                return Err(fault(&format_args!("{free} or more")));
            } else if is_loose && member.offset % LINE != 0 && member.offset % LINE + size > LINE {
                return Err(fault(&format_args!("one where it does not straddle {LINE} bytes")));
            }
            end = offset.saturating_add(size);
            let is_aggregate = module.scalar(member.ty) == member.ty && module.part_type(member.ty, 0).is_some();
            free = match is_aggregate && self.rules != LayoutRules::Scalar {
                true => offset.saturating_add(size.checked_next_multiple_of(self.align(member)).unwrap_or(size)),
                false => end,
            };
        }
        Ok(end)
    }

    fn array(&mut self, array: Part, depth: usize) -> Result<u64> {
        let module = self.module;
        let (Some(stride), length) = (self.given.stride(module, array), module.part_count(array.ty)) else {
            return Ok(0);
        };
        let mut size = 0;
        for element in (0..length.unwrap_or(LINE).min(LINE)).filter_map(|index| self.given.part(module, array, index)) {
            size = self.size(element, depth + 1)?;
        }
        let is_stated =
            module.annotations(array.ty).any(|annotation| layout_decoration(module.operands(annotation)).is_some());
        if is_stated {
            self.check_stride(array.ty, stride, size, self.align(array))?;
        }
        Ok(stride.saturating_mul(length.unwrap_or(1) - 1).saturating_add(size))
    }

    fn matrix(&self, matrix: Part) -> Result<u64> {
        let (module, TypeKind::Matrix(column, columns)) = (self.module, self.module.kind(matrix.ty)) else {
            return Ok(0);
        };
        let (rows, stride) = (module.lanes(column).unwrap_or(1), self.given.matrix_stride(module, matrix).unwrap_or(0));
        let (lines, lanes) = if matrix.is_row_major() { (rows, columns) } else { (columns, rows) };
        let line = u64::from(lanes) * self.plain_size(module.scalar(column));
        self.check_stride(matrix.ty, stride, line, self.align(matrix))?;
        Ok(stride * u64::from(lines - 1) + line)
    }

    fn check_stride(&self, ty: Type, stride: u64, size: u64, align: u64) -> Result<()> {
        let found = format_args!("a stride of {stride} in `{}`", self.module.display(ty));
        match size.checked_next_multiple_of(align).unwrap_or(size) {
            exact if self.rules == LayoutRules::C && stride != exact => Err(self.fault(found, &exact)),
            least if stride < least || !stride.is_multiple_of(align) => {
                Err(self.fault(found, &format_args!("a multiple of {align} that is {least} or more")))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn fault(&self, found: impl Display, needed: &dyn Display) -> Error {
        let under = match self.rules {
            LayoutRules::C => "OpenCL's layout",
            LayoutRules::Scalar => "scalar layout",
            LayoutRules::Std430 => "std430 (the target does not allow scalar layout)",
            LayoutRules::Std140 => "std140 (the target does not allow scalar layout)",
        };
        Error::mismatch(ErrorKind::Layout, found, format_args!("{needed} under {under}"))
    }
}

//! What each stage may use and must declare. The rows are in `grammar/data/stages/`.

use core::fmt::{self, Display};
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{Class, ExecutionMode, ExecutionModel, Kind, Op};

mod rows {
    use super::{Absence, BuiltInRule, Form, InstructionRule, ModeRule, StageSet};
    use crate::spirv::*;

    include!(concat!(env!("OUT_DIR"), "/stages.rs"));
}

pub(crate) use rows::{built_in_rule, enumerant_rule, instruction_rule};

/// Every row about execution modes.
pub(crate) static MODE_RULES: &[ModeRule] = &rows::MODES;
/// Every instruction that has an [`InstructionRule`].
pub(crate) static RESTRICTED_OPS: &[Op] = &rows::RESTRICTED;

/// A set of execution models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StageSet(u32);

pub(crate) struct InstructionRule {
    pub stages: StageSet,
    /// The [`ModeRule::trigger`]s that it sets off.
    pub triggers: u32,
}

pub(crate) struct BuiltInRule {
    pub form: Form,
    pub inputs: StageSet,
    pub outputs: StageSet,
    /// A decoration that it needs in some stages.
    pub supplied: Option<(super::Decoration, StageSet)>,
    /// The [`ModeRule::trigger`]s that it sets off.
    pub triggers: u32,
}

/// The type of a built-in, whose numbers have 32 bits.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub class: Class,
    pub lanes: u32,
    pub columns: u32,
    /// For an array its length, or 0 if it may have any.
    pub length: Option<u32>,
}

/// Modes of which an entry point has at most one.
pub(crate) struct ModeRule {
    pub stages: StageSet,
    pub modes: &'static [ExecutionMode],
    pub absence: Absence,
    /// The bit of the instructions and built-ins that call for one of the modes, or 0 if every entry point does.
    pub trigger: u32,
    pub is_vulkan_only: bool,
}

/// What follows from having none of a [`ModeRule`]'s modes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absence {
    Supplied,
    Error,
    Fine,
}

impl StageSet {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn of(models: &[ExecutionModel]) -> Self {
        let positions = models.iter().filter_map(|model| Kind::ExecutionModel.position(model.0));
        Self(positions.fold(0, |bits, position| bits | 1 << position))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub fn has(self, model: ExecutionModel) -> bool {
        self.meets(Self::of(&[model]))
    }
}

impl BitOr for StageSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for StageSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for StageSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for StageSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// As in "the stage Vertex or Geometry".
impl Display for StageSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return formatter.write_str("none in any stage");
        }
        let mut joint = "the stage ";
        for (position, model) in Kind::ExecutionModel.enumerants().iter().enumerate() {
            if self.0 >> position & 1 != 0 {
                write!(formatter, "{joint}{}", model.name)?;
                joint = if (self.0 >> position).count_ones() == 2 { " or " } else { ", " };
            }
        }
        Ok(())
    }
}

/// As `.ir` text spells a type.
impl Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = match self.class {
            Class::BOOL => "bool",
            Class::FLOAT => "f32",
            _ => "u32",
        };
        match *self {
            Self { length: Some(0), .. } => write!(formatter, "[{}; N]", Self { length: None, ..*self }),
            Self { length: Some(length), .. } => write!(formatter, "[{}; {length}]", Self { length: None, ..*self }),
            Self { lanes: 1, .. } => formatter.write_str(scalar),
            Self { lanes, columns: 1, .. } => write!(formatter, "vec{lanes}<{scalar}>"),
            Self { lanes, columns, .. } => write!(formatter, "mat{columns}<vec{lanes}<{scalar}>>"),
        }
    }
}

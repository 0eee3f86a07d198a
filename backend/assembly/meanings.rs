//! What the assembler must remember about ids in order to encode later literals.

use crate::binary::{Id, IdMap, NumberType};
use crate::hash::HashMap;
use crate::literal::unknown_name;
use crate::spirv::Set;
use crate::{ErrorKind, Result};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Nothing,
    Type(Option<NumberType>),
    /// An import, which is `None` for a non-semantic set that the grammar does not know.
    Set(Option<Set>),
    /// Its definition had an error, so what depends on it is skipped without one.
    Broken,
}

impl Meaning {
    pub fn of_import(import: &str) -> Result<Self> {
        match Set::from_import(import) {
            None if !Set::is_non_semantic(import) => {
                let needed = "a known set of instructions, or one that starts with `NonSemantic.`";
                Err(unknown_name(ErrorKind::Definition, import, needed, Set::extended().map(Set::import)))
            }
            set => Ok(Self::Set(set)),
        }
    }

    /// Such a set's instructions may go by number, and may have ids that a later version of the set added.
    pub fn is_non_semantic_set(self) -> bool {
        matches!(self, Self::Set(set) if set.is_none_or(|set| Set::is_non_semantic(set.import())))
    }
}

/// Nearly every id is a value, so a value takes only one word, for its type.
pub(super) struct Meanings {
    declared: HashMap<Id, Meaning>,
    types: IdMap<u32>,
}

impl Meanings {
    pub fn new(text_length: usize) -> Self {
        Self { declared: HashMap::default(), types: IdMap::growing(text_length) }
    }

    pub fn declare(&mut self, id: Id, meaning: Meaning) {
        self.declared.insert(id, meaning);
    }

    #[inline]
    pub fn define_value(&mut self, value: Id, ty: Id) {
        *self.types.entry(value) = ty.0;
    }

    pub fn get(&self, id: Id) -> Meaning {
        self.declared.get(&id).copied().unwrap_or_default()
    }

    pub fn of_type_of(&self, value: Id) -> Meaning {
        match self.get(value) {
            Meaning::Broken => Meaning::Broken,
            _ => self.get(Id(self.types.get(value))),
        }
    }
}

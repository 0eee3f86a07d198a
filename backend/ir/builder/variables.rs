//! Mutable variables and block parameters, turned into SSA form.
//!
//! The method is that of Braun et al., "Simple and efficient construction of static single assignment form" (2013).
//! A read that its own block cannot answer becomes a phi with no operands yet. When the last block ends, every edge is
//! known: each such phi is filled in, and those that choose between equal values are dropped.

use alloc::vec::Vec;

use super::{Builder, Edge};
use crate::hash::HashMap;
use crate::ir::{Block, Cfg, Function, Item, Operand, Type, Value};
use crate::spirv::Op;
use crate::{Error, ErrorKind};

/// A value that can be set again. It has no address, and costs nothing at run time but the phis that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    function: Function,
    index: u32,
    ty: Type,
}

#[derive(Debug)]
pub(super) struct Variables {
    count: u32,
    /// The value of a variable at the end of a block, so far.
    latest: HashMap<(Variable, Block), Value>,
    /// A block parameter is a variable that each edge to the block sets.
    parameters: HashMap<Block, Vec<Variable>>,
    phis: Vec<Phi>,
    /// Where this function's operands start in the pool.
    first_operand: usize,
}

/// The value of a variable at the start of a block.
#[derive(Clone, Copy, Debug)]
struct Phi {
    value: Value,
    variable: Variable,
    block: Block,
    is_parameter: bool,
}

impl Variables {
    #[inline]
    pub fn new(first_operand: usize) -> Self {
        Self { count: 0, latest: HashMap::default(), parameters: HashMap::default(), phis: Vec::new(), first_operand }
    }

    fn declare(&mut self, function: Function, ty: Type) -> Variable {
        self.count += 1;
        Variable { function, index: self.count, ty }
    }
}

impl Builder<'_> {
    /// A new variable that holds `initial` from here on. Where a path has not set it, it is undefined.
    pub fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.variables.declare(self.function, self.module.type_of(initial));
        self.set(variable, initial);
        variable
    }

    /// Gives a variable a new value, of the same type.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.expect_own(variable);
        if self.type_of(value) != variable.ty {
            let needed = format!("`{}`, the type of the variable or block parameter", self.display(variable.ty));
            self.fail(self.wrong_value(value, needed));
        } else if self.is_terminated() {
            self.fail(Error::mismatch(
                ErrorKind::ControlFlow,
                "a variable set after the block's end",
                "a new block first",
            ));
        }
        self.variables.latest.insert((variable, self.block), value);
    }

    /// The value that a variable has here.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.expect_own(variable);
        self.value_at_end(variable, self.block)
    }

    fn expect_own(&mut self, variable: Variable) {
        if variable.function != self.function {
            self.fail(Error::mismatch(ErrorKind::Misplaced, "a variable of another function", "one of this function"));
        }
    }

    /// Adds a parameter to a block. Each edge to the block passes an argument for it: `jump(block.with(&[x]))`.
    pub fn block_param(&mut self, block: Block, ty: Type) -> Value {
        let variable = self.variables.declare(self.function, ty);
        self.variables.parameters.entry(block).or_default().push(variable);
        self.add_phi(variable, block, true)
    }

    pub(super) fn pass_arguments(&mut self, edge: Edge) {
        let count = self.variables.parameters.get(&edge.block).map_or(0, Vec::len);
        if count != edge.arguments.len() {
            let found = format!("{} arguments for `{}`", edge.arguments.len(), self.display(edge.block));
            self.fail(Error::mismatch(ErrorKind::Operands, found, count));
            return;
        }
        for (position, &argument) in edge.arguments.iter().enumerate() {
            self.set(self.variables.parameters[&edge.block][position], argument);
        }
    }

    /// Whether the current block already passes other arguments to the edge's target.
    pub(super) fn has_other_arguments(&self, edge: Edge) -> bool {
        let parameters = self.variables.parameters.get(&edge.block).map_or(&[][..], Vec::as_slice);
        let passed = parameters.iter().map(|&parameter| self.variables.latest.get(&(parameter, self.block)));
        passed.zip(edge.arguments).any(|(passed, argument)| passed.is_some_and(|passed| passed != argument))
    }

    fn add_phi(&mut self, variable: Variable, block: Block, is_parameter: bool) -> Value {
        let value = self.module.add(Op::Phi, variable.ty, ());
        self.variables.phis.push(Phi { value, variable, block, is_parameter });
        value
    }

    fn value_at_end(&mut self, variable: Variable, block: Block) -> Value {
        self.variables.latest.get(&(variable, block)).copied().unwrap_or_else(|| {
            let phi = self.add_phi(variable, block, false);
            self.variables.latest.insert((variable, block), phi);
            phi
        })
    }

    pub(super) fn resolve_variables(&mut self) {
        if self.variables.phis.is_empty() || self.module.error.is_some() {
            return;
        }
        let cfg = Cfg::of(self.module, self.function);
        self.fill_phis(&cfg);
        let phis = core::mem::take(&mut self.variables.phis);
        self.drop_trivial_phis(&phis);
        for phi in phis.iter().rev() {
            if self.module.resolve(phi.value) == phi.value {
                self.module.insert_after(phi.block, phi.block.declaration(self.module), phi.value);
            }
        }
        self.module.apply_replacements(self.variables.first_operand);
    }

    /// Gives each phi an operand for each predecessor, which may call for more phis.
    fn fill_phis(&mut self, cfg: &Cfg) {
        let mut operands: Vec<Operand> = Vec::new();
        let mut filled = 0;
        while let Some(&Phi { value, variable, block, is_parameter }) = self.variables.phis.get(filled) {
            filled += 1;
            operands.clear();
            for &predecessor in cfg.number(block).map_or(&[][..], |number| cfg.predecessors(number)) {
                let from = cfg.order()[predecessor as usize];
                if is_parameter && !self.variables.latest.contains_key(&(variable, from)) {
                    let found = format!(
                        "no argument from `{}` for a parameter of `{}`",
                        self.display(from),
                        self.display(block)
                    );
                    self.fail(Error::mismatch(ErrorKind::Operands, found, "parameters added before the edges to them"));
                }
                operands.extend([Operand::Value(self.value_at_end(variable, from)), from.into()]);
            }
            self.module.set_operands(value, operands.as_slice());
        }
    }

    /// Replaces each phi that has only one value to choose, other than itself, and then looks again at its users.
    fn drop_trivial_phis(&mut self, phis: &[Phi]) {
        let index_of = |value: Value| phis.binary_search_by_key(&value, |phi| phi.value).ok();
        // Phis that have been looked at and must be again if this one goes. The latest phis are the nearest to the entry.
        // Each list is linked through `watchers`, whose entries are a phi and the next entry.
        let mut first_watchers: Vec<Option<usize>> = vec![None; phis.len()];
        let mut watchers: Vec<(usize, Option<usize>)> = Vec::new();
        let mut waiting: Vec<usize> = (0..phis.len()).collect();
        while let Some(index) = waiting.pop() {
            let Phi { value, variable, .. } = phis[index];
            if self.module.resolve(value) != value {
                continue;
            }
            let mut choices = [None, None];
            for position in (0..self.operands(value).len()).step_by(2) {
                let choice = self.argument(value, position).map(|choice| self.module.resolve(choice));
                if choice != Some(value) && choice != choices[0] {
                    choices[usize::from(choices[0].is_some())] = choice;
                }
                if choices[1].is_some() {
                    break;
                }
            }
            if choices[1].is_some() {
                for choice in choices.into_iter().flatten().filter_map(index_of) {
                    watchers.push((index, first_watchers[choice].replace(watchers.len())));
                }
            } else {
                let only = choices[0].unwrap_or_else(|| self.module.undef(variable.ty));
                self.module.replace(value, only);
                let entries = core::iter::successors(first_watchers[index].take(), |&entry| watchers[entry].1);
                waiting.extend(entries.map(|entry| watchers[entry].0));
            }
        }
    }
}

//! Which stages reach each function and global variable, found in one walk however many entry points share them.

use alloc::vec::Vec;
use core::ops::Range;

use super::ONE_WAY;
use crate::ir::{EntryPoint, Function, Item, Module, Operand, Value};
use crate::sort::Heapsort;
use crate::spirv::stages::{StageSet, instruction_rule};
use crate::spirv::{Kind, Op};

#[derive(Debug, Default)]
pub(super) struct Reach {
    is_known: bool,
    /// Each callee, global variable, restricted instruction, barrier's scope and class that is accessed
    /// [one way](ONE_WAY), with the instruction that uses it.
    uses: Vec<(Operand, Value)>,
    nodes: Vec<Node>,
    /// The functions that an entry point reaches, each after those that it calls.
    order: Vec<Function>,
    /// By value, for global variables and the declarations of functions.
    stages: Vec<StageSet>,
    /// By value: the stages whose entry points list it.
    listings: Vec<StageSet>,
    stack: Vec<(Function, usize)>,
    stamp: u32,
    /// The wanted variables that helpers use, sorted.
    shared: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Its part of `uses`.
    uses: Range<usize>,
    /// What [`Reach::gather`] found in it and in all that it calls.
    marks: u32,
    /// The stamp of the latest search that came by.
    visit: u32,
    is_called: bool,
}

/// The scope that a constant would be as a barrier's operand.
pub(super) fn scope(module: &Module, constant: Value) -> Option<Operand> {
    Some(Operand::Enum(Kind::Scope, module.int_value(constant)?.try_into().ok()?))
}

impl Reach {
    pub fn forget(&mut self) {
        self.is_known = false;
    }

    /// Walks the module, unless that has been done since [`forget`](Self::forget).
    pub fn of(&mut self, module: &Module) -> &mut Self {
        if !core::mem::replace(&mut self.is_known, true) {
            self.walk(module);
            self.spread(module);
        }
        self
    }

    fn walk(&mut self, module: &Module) {
        self.uses.clear();
        self.stack.clear();
        self.order.clear();
        self.nodes.clear();
        self.nodes.resize(module.functions().len(), Node::default());
        self.stamp = 1;
        for entry in module.entry_points() {
            self.enter(module, entry.function);
            while let Some((function, position)) = self.stack.pop() {
                if position == self.nodes[function.index()].uses.end {
                    self.order.push(function);
                    continue;
                }
                self.stack.push((function, position + 1));
                if let Operand::Function(callee) = self.uses[position].0 {
                    self.enter(module, callee);
                    self.nodes[callee.index()].is_called = true;
                }
            }
        }
    }

    fn enter(&mut self, module: &Module, function: Function) {
        if self.nodes[function.index()].visit != 0 {
            return;
        }
        let start = self.uses.len();
        for user in module.body(function) {
            let (op, operands) = (module.op(user), module.operands(user));
            let values = operands.iter().filter_map(|operand| operand.value());
            match op {
                Op::FunctionCall => self.uses.push((operands[0], user)),
                Op::ControlBarrier | Op::MemoryBarrier => {
                    let scopes = values.clone().take(operands.len() - 1).filter_map(|value| scope(module, value));
                    self.uses.extend(scopes.map(|scope| (scope, user)));
                }
                Op::Load | Op::Store => {
                    let class = values.clone().next().and_then(|pointer| module.storage_class(module.type_of(pointer)));
                    let one_way = ONE_WAY.iter().find(|row| row.op == op && Some(row.class) == class);
                    self.uses.extend(one_way.map(|row| (row.class.into(), user)));
                }
                _ if instruction_rule(op).is_some() => self.uses.push((op.into(), user)),
                _ => {}
            }
            let variables = values.filter(|&value| module.is_global(value) && module.op(value).is_variable());
            self.uses.extend(variables.map(|variable| (variable.into(), user)));
        }
        self.nodes[function.index()] = Node { uses: start..self.uses.len(), visit: self.stamp, ..Node::default() };
        self.stack.push((function, start));
    }

    fn spread(&mut self, module: &Module) {
        for sets in [&mut self.stages, &mut self.listings] {
            sets.clear();
            sets.resize(module.value_count(), StageSet::NONE);
        }
        for entry in module.entry_points() {
            let stage = StageSet::of(&[entry.model]);
            self.stages[entry.function.declaration(module).index()] |= stage;
            entry.kept_variables(module).for_each(|variable| self.listings[variable.index()] |= stage);
        }
        for &function in self.order.iter().rev() {
            let stages = self.stages[function.declaration(module).index()];
            for &(used, _) in &self.uses[self.nodes[function.index()].uses.clone()] {
                if let Some(used) = used.value().or_else(|| Some(used.function()?.declaration(module))) {
                    self.stages[used.index()] |= stages;
                }
            }
        }
    }

    /// The stages that reach a global variable, or the declaration of a function.
    pub fn stages(&self, value: Value) -> StageSet {
        self.stages[value.index()] | self.listings[value.index()]
    }

    /// As [`stages`](Self::stages), without those that only list the variable.
    pub fn using_stages(&self, variable: Value) -> StageSet {
        self.stages[variable.index()]
    }

    /// Each thing that is used, with the instruction that uses it and the stages that reach that.
    pub fn users<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = (Operand, Value, StageSet)> + 'a {
        self.order.iter().flat_map(move |&function| {
            let stages = self.stages(function.declaration(module));
            self.uses[self.nodes[function.index()].uses.clone()].iter().map(move |&(used, user)| (used, user, stages))
        })
    }

    /// Gives each function the `marks` of all that it and its callees use.
    pub fn gather(&mut self, marks: impl Fn(Operand) -> u32) {
        for &function in &self.order {
            let uses = self.uses[self.nodes[function.index()].uses.clone()].iter();
            let marks_of =
                |used: Operand| used.function().map_or_else(|| marks(used), |callee| self.nodes[callee.index()].marks);
            self.nodes[function.index()].marks = uses.fold(0, |all, &(used, _)| all | marks_of(used));
        }
    }

    /// What [`gather`](Self::gather), with the same `marks`, found for an entry point.
    pub fn gathered(&self, module: &Module, entry: &EntryPoint, marks: impl Fn(Operand) -> u32) -> u32 {
        entry
            .kept_variables(module)
            .fold(self.nodes[entry.function.index()].marks, |all, variable| all | marks(variable.into()))
    }

    /// Adds each entry point's index to `found` with each of the `wanted` variables that it has, perhaps repeatedly.
    ///
    /// No helper is walked for each of its callers: its variables are bits, and one sweep carries a word of them up.
    pub fn variables_by_entry(
        &mut self,
        module: &Module,
        wanted: impl Fn(&Value) -> bool,
        found: &mut Vec<(usize, Value)>,
    ) {
        let own = |node: &Node| self.uses[node.uses.clone()].iter().filter_map(|used| used.0.value()).filter(&wanted);
        for (index, entry) in module.entry_points().iter().enumerate() {
            let variables =
                own(&self.nodes[entry.function.index()]).chain(entry.kept_variables(module).filter(&wanted));
            found.extend(variables.map(|variable| (index, variable)));
        }
        let mut shared = core::mem::take(&mut self.shared);
        shared.clear();
        shared.extend(self.nodes.iter().filter(|node| node.is_called).flat_map(own));
        shared.heapsort();
        shared.dedup();
        for word in shared.chunks(u32::BITS as usize) {
            self.gather(|used| used.value().and_then(|used| word.binary_search(&used).ok()).map_or(0, |bit| 1 << bit));
            for (index, entry) in module.entry_points().iter().enumerate() {
                let marks = self.nodes[entry.function.index()].marks;
                found.extend((0..word.len()).filter(|bit| marks >> bit & 1 != 0).map(|bit| (index, word[bit])));
            }
        }
        self.shared = shared;
    }

    /// The first of an entry point's uses that is `wanted`, and its user. Passes over the functions that have been
    /// searched under the current stamp.
    fn search(&mut self, entry: &EntryPoint, wanted: impl Fn(Operand) -> bool) -> Option<(Operand, Value)> {
        self.stack.clear();
        self.stack.push((entry.function, 0));
        while let Some((function, _)) = self.stack.pop() {
            let node = &mut self.nodes[function.index()];
            if core::mem::replace(&mut node.visit, self.stamp) != self.stamp {
                let uses = &self.uses[node.uses.clone()];
                if let Some(&found) = uses.iter().find(|used| wanted(used.0)) {
                    return Some(found);
                }
                self.stack.extend(uses.iter().filter_map(|used| Some((used.0.function()?, 0))));
            }
        }
        None
    }

    /// The first of the entry points with these indices to use something `wanted`, that thing, and its user.
    pub fn witness(
        &mut self,
        module: &Module,
        mut entries: impl Iterator<Item = usize>,
        wanted: impl Fn(Operand) -> bool,
    ) -> Option<(usize, Operand, Value)> {
        self.stamp += 1;
        entries.find_map(|index| {
            let (used, user) = self.search(&module.entry_points()[index], &wanted)?;
            Some((index, used, user))
        })
    }
}

//! Compiles statements, in one pass. Every jump is a plain branch: structure is spirvgen's job.

use std::collections::HashMap;

use spirvgen::spirv::StorageClass;
use spirvgen::{Block, Builder, Result, Type, Value};

use crate::items::{Scope, declaration};
use crate::tokens::Tokens;

pub struct Body<'a, 's> {
    pub b: Builder<'a>,
    pub tokens: &'a mut Tokens<'s>,
    pub scope: Scope<'s>,
    labels: HashMap<&'s str, Block>,
    /// Where `break` and `continue` go.
    innermost: Option<[Block; 2]>,
    asserts: u16,
}

impl<'a, 's> Body<'a, 's> {
    pub fn compile(b: Builder<'a>, tokens: &'a mut Tokens<'s>, scope: Scope<'s>, parameters: &[&'s str]) -> Result<()> {
        let mut body = Self { b, tokens, scope, labels: HashMap::new(), innermost: None, asserts: 0 };
        for (name, parameter) in parameters.iter().zip(body.b.parameters(body.b.id()).to_vec()) {
            body.declare(name, body.b.type_of(parameter), Some(parameter));
        }
        body.statement()?;
        let returns = body.b.return_type(body.b.id());
        let zero = body.b.null(returns);
        body.b.ret_value(zero);
        Ok(())
    }

    fn declare(&mut self, name: &'s str, ty: Type, first: Option<Value>) {
        let address = self.b.local_in(StorageClass::Generic, ty);
        self.b.set_name(address, name);
        first.into_iter().for_each(|first| self.b.store(address, first));
        self.scope.variables.insert(name, address);
    }

    fn label(&mut self) -> Result<Block> {
        Ok(*self.labels.entry(self.tokens.name()?).or_insert_with(|| self.b.block()))
    }

    /// Ends the block with a jump to `target`, and goes on in `next`.
    fn jump(&mut self, target: Block, next: Block) {
        self.b.jump(target);
        self.b.switch_to(next);
    }

    /// Reads `(condition)`, goes on where it holds, and gives the block for where it does not.
    fn guard(&mut self) -> Result<Block> {
        self.tokens.expect("(")?;
        let (condition, yes, no) = (self.condition()?, self.b.block(), self.b.block());
        self.b.branch(condition, yes, no);
        self.b.switch_to(yes);
        self.tokens.expect(")").map(|()| no)
    }

    fn statement(&mut self) -> Result<()> {
        self.b.set_origin(self.tokens.offset());
        if self.tokens.eat("{") {
            let outer = self.scope.variables.clone();
            while !self.tokens.eat("}") {
                self.statement()?;
            }
            self.scope.variables = outer;
        } else if self.tokens.eat("if") {
            let (otherwise, after) = (self.guard()?, self.b.block());
            self.statement()?;
            self.jump(after, otherwise);
            if self.tokens.eat("else") {
                self.statement()?;
            }
            self.jump(after, after);
        } else if self.tokens.eat("while") {
            let top = self.b.block();
            self.jump(top, top);
            let after = self.guard()?;
            let outer = self.innermost.replace([after, top]);
            self.statement()?;
            self.innermost = outer;
            self.jump(top, after);
        } else if self.tokens.peek(1) == ":" {
            let label = self.label()?;
            self.jump(label, label);
            self.tokens.expect(":")?;
        } else {
            self.simple_statement()?;
            self.tokens.expect(";")?;
        }
        Ok(())
    }

    fn simple_statement(&mut self) -> Result<()> {
        if self.tokens.peek(0) == "int" {
            let (ty, name) = declaration(&mut self.b, self.tokens)?;
            let first = self.tokens.eat("=").then(|| self.expression()).transpose()?;
            self.declare(name, ty, first);
        } else if self.tokens.eat("assert") {
            // A test's error code is the number of the assertion that failed.
            let (failed, holds) = (self.guard()?, self.b.current_block());
            self.asserts += 1;
            let code = self.b.int(Type::U16, self.asserts);
            self.b.switch_to(failed);
            self.b.ret_value(code);
            self.b.switch_to(holds);
        } else if let Some(way) = ["break", "continue"].iter().position(|&word| word == self.tokens.peek(0)) {
            let (target, dead) = (self.tokens.take("a loop around it", |_| self.innermost)?[way], self.b.block());
            self.jump(target, dead);
        } else if self.tokens.eat("goto") {
            let (target, dead) = (self.label()?, self.b.block());
            self.jump(target, dead);
        } else if self.tokens.eat("return") {
            let (result, dead) = (self.expression()?, self.b.block());
            self.b.ret_value(result);
            self.b.switch_to(dead);
        } else {
            self.expression()?;
        }
        Ok(())
    }
}

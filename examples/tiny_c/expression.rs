//! Compiles expressions. Nothing here checks a type: spirvgen does, and its errors carry our offsets.

use spirvgen::ir::TypeKind;
use spirvgen::{Builder, Error, ErrorKind, Result, Type, Value};

use crate::body::Body;

/// From the loosest to the tightest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// What an expression stands for: memory that can be assigned, or just a value.
#[derive(Clone, Copy)]
enum Term {
    Place(Value),
    Value(Value),
}

fn apply(b: &mut Builder, operator: &str, left: Value, right: Value) -> Value {
    let result = match operator {
        "+" if b.pointee(b.type_of(left)).is_some() => return b.element(left, right),
        "+" => b.add(left, right),
        "-" => b.sub(left, right),
        "*" => b.mul(left, right),
        "/" => b.div(left, right),
        "%" => b.rem(left, right),
        "&" => b.and(left, right),
        "|" => b.or(left, right),
        "^" => b.xor(left, right),
        "<<" => b.shl(left, right),
        ">>" => b.shr(left, right),
        "==" => b.eq(left, right),
        "!=" => b.ne(left, right),
        "<" => b.lt(left, right),
        "<=" => b.le(left, right),
        ">" => b.gt(left, right),
        _ => b.ge(left, right),
    };
    b.convert(Type::I32, result)
}

impl Body<'_, '_> {
    pub fn expression(&mut self) -> Result<Value> {
        let left = self.binary(0)?;
        if self.tokens.peek(0) != "=" {
            return Ok(self.value(left));
        }
        let address = self.address(left)?;
        self.tokens.expect("=")?;
        let value = self.expression()?;
        self.b.store(address, value);
        Ok(value)
    }

    pub fn condition(&mut self) -> Result<Value> {
        let value = self.expression()?;
        Ok(self.truth(Term::Value(value)))
    }

    fn truth(&mut self, term: Term) -> Value {
        let (value, zero) = (self.value(term), self.b.i32(0));
        self.b.ne(value, zero)
    }

    /// An array stands for the address of its first element.
    fn value(&mut self, term: Term) -> Value {
        match term {
            Term::Value(value) => value,
            Term::Place(address) => match self.b.pointee(self.b.type_of(address)).map(|ty| self.b.kind(ty)) {
                Some(TypeKind::Array(..)) => self.b.member(address, 0),
                _ => self.b.load(address),
            },
        }
    }

    fn address(&self, term: Term) -> Result<Value> {
        match term {
            Term::Place(address) => Ok(address),
            Term::Value(_) => Err(Error::mismatch(ErrorKind::Type, "a value", "a variable").at(self.tokens.offset())),
        }
    }

    fn binary(&mut self, level: usize) -> Result<Term> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.tokens.eat(operator)) {
            left = Term::Value(if matches!(operator, "&&" | "||") {
                self.short_circuit(operator == "||", left, level)?
            } else {
                let (left, right) = (self.value(left), self.binary(level + 1)?);
                let right = self.value(right);
                apply(&mut self.b, operator, left, right)
            });
        }
        Ok(left)
    }

    fn short_circuit(&mut self, is_or: bool, left: Term, level: usize) -> Result<Value> {
        let (left, second, join) = (self.truth(left), self.b.block(), self.b.block());
        let result = self.b.variable(left);
        self.b.branch(left, if is_or { join } else { second }, if is_or { second } else { join });
        self.b.switch_to(second);
        let right = self.binary(level + 1).map(|right| self.truth(right))?;
        self.b.set(result, right);
        self.b.jump(join);
        self.b.switch_to(join);
        let result = self.b.get(result);
        Ok(self.b.convert(Type::I32, result))
    }

    fn unary(&mut self) -> Result<Term> {
        let Some(operator) = ["*", "&", "-", "!"].into_iter().find(|operator| self.tokens.eat(operator)) else {
            return self.indexed();
        };
        let operand = self.unary()?;
        if operator == "&" {
            return self.address(operand).map(Term::Value);
        }
        let (zero, operand) = (self.b.i32(0), self.value(operand));
        Ok(match operator {
            "*" => Term::Place(operand),
            "-" => Term::Value(self.b.neg(operand)),
            _ => Term::Value(apply(&mut self.b, "==", operand, zero)),
        })
    }

    fn indexed(&mut self) -> Result<Term> {
        let mut term = self.primary()?;
        while self.tokens.eat("[") {
            let (base, index) = (self.value(term), self.expression()?);
            term = Term::Place(self.b.element(base, index));
            self.tokens.expect("]")?;
        }
        Ok(term)
    }

    fn primary(&mut self) -> Result<Term> {
        if self.tokens.eat("(") {
            let value = self.expression()?;
            self.tokens.expect(")").map(|()| Term::Value(value))
        } else if self.tokens.peek(0).starts_with(|first: char| first.is_ascii_digit()) {
            Ok(Term::Value(self.b.i32(self.tokens.number()?)))
        } else if self.tokens.peek(1) == "(" {
            let callee = self.tokens.take("a function", |name| self.scope.functions.get(name).copied())?;
            let mut arguments = Vec::new();
            while !self.tokens.eat(")") {
                self.tokens.expect(if arguments.is_empty() { "(" } else { "," })?;
                arguments.extend((self.tokens.peek(0) != ")").then(|| self.expression()).transpose()?);
            }
            Ok(Term::Value(self.b.call(callee, &arguments)))
        } else {
            self.tokens.take("a variable", |name| self.scope.variables.get(name).copied()).map(Term::Place)
        }
    }
}

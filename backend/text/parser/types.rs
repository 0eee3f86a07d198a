//! Types, and the `type` statements that name and annotate them.

use alloc::string::ToString;

use super::annotations::Owner;
use super::operands::Context;
use super::{Parser, misfit};
use crate::ir::{Annotations, Item, Operand, Tail, Type, TypeKind};
use crate::literal::unknown_name;
use crate::spirv::{Enumerated, FPEncoding, Kind, Op, Set};
use crate::text::lexer::{Class, Token};
use crate::text::quoting::name_in;
use crate::text::spelling::ENCODED_FLOATS;
use crate::{Error, ErrorKind, Result};

/// A type that has been read.
enum Shape {
    Known(Type),
    /// One that is still to be made, so that annotations can be part of it. Its operands have been pushed.
    New(Op),
}

/// The number that follows `prefix` and ends the word.
#[inline]
fn count_after(prefix: &str, word: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.parse().ok()
}

/// Whether it starts a type that is spelled by a word.
pub(super) fn is_type_word(word: Token, next: Option<Token>) -> bool {
    word.class == Class::Word
        && (matches!(word.text, "void" | "bool")
            || ["u", "i", "f"].iter().any(|prefix| count_after(prefix, word.text).is_some())
            || next.is_some_and(|next| next.class == Class::Mark(b'<'))
            || encoded_float(word.text).is_some())
}

fn encoded_float(word: &str) -> Option<(FPEncoding, u32)> {
    let encoding = FPEncoding::from_name(word)?;
    ENCODED_FLOATS.into_iter().find(|row| row.0 == encoding)
}

impl<'a> Parser<'a> {
    pub(super) fn is_at_type(&self) -> bool {
        matches!(self.token.class, Class::Identifier(b'$') | Class::Mark(b'[' | b'{'))
            || is_type_word(self.token, self.upcoming().next())
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let (first, start, mut annotations) = (self.token, self.operands.len(), Annotations::NONE);
        match self.shape(&mut annotations)? {
            Shape::Known(ty) => Ok(ty),
            Shape::New(op) => self.make_type(op, start, annotations, first),
        }
    }

    /// `type $name [annotations] = Type [annotations]`, or `type $name` to declare a struct.
    pub(super) fn type_definition(&mut self) -> Result<()> {
        self.module.set_origin(self.token.offset);
        self.advance();
        let identifier = self.take(Class::Identifier(b'$'), "a name such as `$Pair`")?;
        if self.is_at_statement_end() {
            return self.declare_struct(identifier).map(drop);
        }
        let is_struct =
            core::iter::once(self.token).chain(self.upcoming()).skip_while(|token| token.text != "=").nth(1);
        let is_named = is_struct.is_some_and(|token| token.text == "{") && name_in(identifier.text).is_some();
        let mut annotations = if is_named { self.debug_name(identifier)? } else { Annotations::NONE };
        let mut is_annotated = self.is_at(b'[');
        self.annotations(&mut annotations, Owner::Interned)?;
        self.expect(b'=')?;
        let first = self.token;
        let shape = self.shape(&mut annotations)?;
        is_annotated |= self.is_at(b'[');
        self.annotations(&mut annotations, Owner::Interned)?;
        let ty = match shape {
            Shape::New(op) => self.make_type(op, 0, annotations, first)?,
            Shape::Known(ty) if !is_annotated => ty,
            Shape::Known(_) if first.class != Class::Word => {
                return Err(misfit(ErrorKind::Syntax, first, "the type written out, to annotate it"));
            }
            Shape::Known(ty) => {
                let declaration = ty.declaration(&self.module);
                self.module.intern_type(self.module.op(declaration), Tail(declaration, 0), annotations)
            }
        };

        let declared = self.symbols.known.get(identifier.text).and_then(|meaning| meaning.ty());
        match declared.and_then(|declared| self.symbols.open_structs.remove_entry(&declared)) {
            Some((declared, _)) if self.module.kind(ty) == TypeKind::Struct => self.module.define_struct(declared, ty),
            Some((_, mention)) => {
                return Err(misfit(ErrorKind::Definition, mention, "a struct, or its definition above this use"));
            }
            None => self.define(identifier, ty)?,
        }
        Ok(())
    }

    fn declare_struct(&mut self, identifier: Token<'a>) -> Result<Type> {
        let declared = self.module.declare_struct();
        self.symbols.open_structs.insert(declared, identifier);
        self.define(identifier, declared).map(|()| declared)
    }

    fn make_type(&mut self, op: Op, start: usize, annotations: Annotations, first: Token) -> Result<Type> {
        self.refuse_ahead(start)?;
        self.settle_as_integers(start)?;
        let ty = self.module.intern_type(op, &self.operands[start..], annotations);
        self.operands.truncate(start);
        self.check(first).map(|()| ty)
    }

    /// Reads a type. What is written on a struct's members goes to `annotations`.
    fn shape(&mut self, annotations: &mut Annotations) -> Result<Shape> {
        let first = self.token;
        match first.class {
            Class::Identifier(b'$') => {
                let known = self.symbols.known.get(first.text).and_then(|meaning| meaning.ty());
                let ty = known.ok_or_else(|| self.too_early(first, "its definition above this use"))?;
                if self.symbols.open_structs.contains_key(&ty) {
                    return Err(misfit(
                        ErrorKind::Definition,
                        first,
                        "a pointer to it, or its definition above this use",
                    ));
                }
                self.advance();
                Ok(Shape::Known(ty))
            }
            Class::Mark(b'[') => self.array(),
            Class::Mark(b'{') => self.members(annotations).map(|()| Shape::New(Op::TypeStruct)),
            Class::Word => match self.scalar_type(first)? {
                Some(scalar) => {
                    self.advance();
                    Ok(Shape::Known(scalar))
                }
                None => self.applied_type().map(Shape::New),
            },
            _ => Err(self.unexpected("a type")),
        }
    }

    #[inline]
    pub(super) fn scalar_type(&mut self, word: Token) -> Result<Option<Type>> {
        let ty = match word.text {
            "void" => Type::VOID,
            "bool" => Type::BOOL,
            "u32" => Type::U32,
            "i32" => Type::I32,
            "f32" => Type::F32,
            text => match (count_after("u", text).or(count_after("i", text)), count_after("f", text)) {
                (Some(width), _) => self.module.int_type(width, text.starts_with('i')),
                (_, Some(width)) => self.module.any_type(Op::TypeFloat, width),
                _ => match encoded_float(text) {
                    Some((encoding, width)) => self.module.any_type(Op::TypeFloat, (width, encoding)),
                    None => return Ok(None),
                },
            },
        };
        self.check(word).map(|()| Some(ty))
    }

    fn array(&mut self) -> Result<Shape> {
        self.open(b'[')?;
        self.ty().map(|element| self.operands.push(element.into()))?;
        let op = if self.eat(b';') { self.id().map(|()| Op::TypeArray)? } else { Op::TypeRuntimeArray };
        self.close(b']').map(|()| Shape::New(op))
    }

    fn members(&mut self, annotations: &mut Annotations) -> Result<()> {
        let mut index = 0;
        self.list(b"{}", |parser| {
            if matches!(parser.token.class, Class::Word | Class::String) && parser.is_followed_by(b':') {
                let (name, _colon) = (parser.advance(), parser.advance());
                let name = parser.text(name.text, name)?;
                annotations.add(&mut parser.module, Op::MemberName, (index, name));
            }
            parser.ty().map(|member| parser.operands.push(member.into()))?;
            parser.annotations(annotations, Owner::Member(index))?;
            index += 1;
            Ok(())
        })
    }

    /// A word, and operands in angle brackets.
    fn applied_type(&mut self) -> Result<Op> {
        let word = self.token;
        let counted = [("vec", Op::TypeVector), ("mat", Op::TypeMatrix)];
        let counted = counted.into_iter().find_map(|(prefix, op)| Some((op, count_after(prefix, word.text)?)));
        let op = match counted {
            Some((op, _)) => op,
            None if word.text == "ptr" => Op::TypePointer,
            None => {
                self.room.clear();
                self.room.extend(["Type", word.text]);
                Set::CORE.op_named(&self.room).filter(|op| op.is_type()).ok_or_else(|| unknown_type(word))?
            }
        };
        self.advance();
        self.open(b'<')?;
        if let Some((_, count)) = counted {
            self.ty().map(|part| self.operands.extend([part.into(), Operand::Literal(count)]))?;
        } else if op == Op::TypePointer {
            let class = self.enumerant(Kind::StorageClass)?;
            self.expect(b',')?;
            self.pointee().map(|ty| self.operands.extend([Operand::Enum(Kind::StorageClass, class), ty.into()]))?;
        } else {
            self.operand_list(op, op.layout(), self.operands.len(), &mut None, Context::Type)?;
        }
        self.close(b'>').map(|()| op)
    }

    /// A pointer is the one place where a struct may be named before it is defined.
    fn pointee(&mut self) -> Result<Type> {
        if self.token.class != Class::Identifier(b'$') {
            return self.ty();
        }
        let identifier = self.advance();
        let known = self.symbols.known.get(identifier.text).and_then(|meaning| meaning.ty());
        known.map_or_else(|| self.declare_struct(identifier), Ok)
    }
}

#[cold]
fn unknown_type(word: Token) -> Error {
    let common = ["u32", "i32", "f32", "bool", "void", "ptr", "vec2", "vec3", "vec4"].map(ToString::to_string);
    let declared = Op::all().filter(|op| op.is_type()).map(|op| op.name().trim_start_matches("Type").to_string());
    let known = common.into_iter().chain(declared.filter(|name| !matches!(name.as_str(), "Int" | "Float")));
    unknown_name(ErrorKind::Syntax, word.text, "a type", known).at(word.offset)
}

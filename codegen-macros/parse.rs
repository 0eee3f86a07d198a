//! Reads a table. Rust inside it stays as tokens, so that `syn` needs no parser for expressions.

use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Result, Token, braced, bracketed, parenthesized, token};

pub struct Table(pub Vec<Row>);

pub struct Row {
    pub root: Operation,
    pub operands: Vec<Ident>,
    pub classes: Vec<Ident>,
    pub guard: Option<TokenStream>,
    pub result: Term,
}

/// `IAdd` or `glsl::NMin`.
#[derive(PartialEq)]
pub struct Operation {
    pub set: Option<Ident>,
    pub name: Ident,
}

pub enum Term {
    Name(Ident),
    Instruction { operation: Operation, ty: Option<Ident>, operands: Vec<Term> },
    Constant { number: TokenStream, is_float: bool, ty: Option<Ident> },
    Helper { name: Ident, arguments: Vec<Term> },
    Rust(TokenStream),
    Steps { steps: Vec<(Ident, Term)>, result: Box<Term> },
}

impl Parse for Table {
    fn parse(input: ParseStream) -> Result<Self> {
        Ok(Self(input.parse_terminated(Row::parse, Token![;])?.into_iter().collect()))
    }
}

impl Parse for Row {
    fn parse(input: ParseStream) -> Result<Self> {
        // Doc comments arrive as attributes.
        while input.parse::<Option<Token![#]>>()?.is_some() {
            input.parse::<TokenTree>()?;
        }
        let root = input.parse()?;
        let operands = list(input, Ident::parse_any)?;
        let mut classes = Vec::new();
        let mut has_more = input.parse::<Option<Token![:]>>()?.is_some();
        while has_more {
            classes.push(input.parse()?);
            has_more = input.parse::<Option<Token![|]>>()?.is_some();
        }
        let mut guard = input.parse::<Option<Token![if]>>()?.map(|_| TokenStream::new());
        while let Some(guard) = guard.as_mut().filter(|_| !input.peek(Token![=>])) {
            guard.extend([input.parse::<TokenTree>()?]);
        }
        input.parse::<Token![=>]>()?;
        Ok(Self { root, operands, classes, guard, result: input.parse()? })
    }
}

impl Parse for Operation {
    fn parse(input: ParseStream) -> Result<Self> {
        let first = input.parse()?;
        Ok(match input.parse::<Option<Token![::]>>()? {
            Some(_) => Self { set: Some(first), name: input.parse()? },
            None => Self { set: None, name: first },
        })
    }
}

impl Parse for Term {
    fn parse(input: ParseStream) -> Result<Self> {
        let inner;
        if input.peek(token::Brace) {
            braced!(inner in input);
            steps(&inner)
        } else if input.peek(token::Bracket) {
            bracketed!(inner in input);
            Ok(Self::Constant { number: inner.parse()?, is_float: false, ty: type_name(input)? })
        } else if input.parse::<Option<Token![#]>>()?.is_some() {
            parenthesized!(inner in input);
            Ok(Self::Rust(inner.parse()?))
        } else if input.parse::<Option<Token![@]>>()?.is_some() {
            Ok(Self::Helper { name: input.parse()?, arguments: list(input, Self::parse)? })
        } else if input.peek(syn::Ident) {
            let operation: Operation = input.parse()?;
            if operation.set.is_none() && !input.peek(token::Paren) && !input.peek(Token![<]) {
                return Ok(Self::Name(operation.name));
            }
            Ok(Self::Instruction { operation, ty: type_name(input)?, operands: list(input, Self::parse)? })
        } else {
            let minus = input.parse::<Option<Token![-]>>()?.map(|_| quote::quote!(-));
            let literal: Literal = input.parse()?;
            let is_float = literal.to_string().contains('.');
            Ok(Self::Constant { number: quote::quote!(#minus #literal), is_float, ty: type_name(input)? })
        }
    }
}

fn steps(input: ParseStream) -> Result<Term> {
    let mut steps = Vec::new();
    while input.parse::<Option<Token![let]>>()?.is_some() {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        steps.push((name, input.parse()?));
        input.parse::<Token![;]>()?;
    }
    Ok(Term::Steps { steps, result: Box::new(input.parse()?) })
}

fn type_name(input: ParseStream) -> Result<Option<Ident>> {
    if input.parse::<Option<Token![<]>>()?.is_none() {
        return Ok(None);
    }
    let name = input.parse()?;
    input.parse::<Token![>]>()?;
    Ok(Some(name))
}

fn list<T>(input: ParseStream, item: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let inner;
    parenthesized!(inner in input);
    Ok(inner.parse_terminated(item, Token![,])?.into_iter().collect())
}

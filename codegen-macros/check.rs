//! Finds the mistakes that need no grammar: unbound names, unknown classes, and rows that earlier ones hide.

use proc_macro2::Ident;
use syn::{Error, Result};

use crate::parse::{Row, Table, Term};

/// Each class, as a set of the disjoint ones.
const CLASSES: &[(&str, u8)] =
    &[("bool", 0b0001), ("signed", 0b0010), ("unsigned", 0b0100), ("int", 0b0110), ("float", 0b1000)];

pub fn check(Table(rows): &Table) -> Result<()> {
    let errors = rows.iter().enumerate().filter_map(|(index, row)| check_row(row, &rows[..index]).err());
    let combined = errors.reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(()), Err)
}

fn check_row(row: &Row, earlier: &[Row]) -> Result<()> {
    let mut bound = Vec::new();
    for operand in row.operands.iter().filter(|&operand| operand != "_") {
        bind(operand, &mut bound)?;
    }
    check_names(&row.result, &mut bound)?;

    let guard = |row: &Row| row.guard.as_ref().map(ToString::to_string);
    let hiding =
        earlier.iter().filter(|other| other.root == row.root && (other.guard.is_none() || guard(other) == guard(row)));
    let taken = hiding.fold(0, |taken, other| taken | classes(other).unwrap_or(0));
    if classes(row)? & !taken == 0 {
        return Err(Error::new(row.root.name.span(), "this row can never match: earlier rows take all its cases"));
    }
    Ok(())
}

fn classes(row: &Row) -> Result<u8> {
    let named = |class: &Ident| match CLASSES.iter().find(|known| class == known.0) {
        Some(known) => Ok(known.1),
        None => Err(Error::new(class.span(), "expected `bool`, `signed`, `unsigned`, `int` or `float`")),
    };
    row.classes.iter().try_fold(if row.classes.is_empty() { u8::MAX } else { 0 }, |all, class| Ok(all | named(class)?))
}

fn bind<'a>(name: &'a Ident, bound: &mut Vec<&'a Ident>) -> Result<()> {
    if bound.contains(&name) || ["it", "site", "target", "width", "lanes"].iter().any(|given| name == given) {
        return Err(Error::new(name.span(), format!("`{name}` is already bound in this row")));
    }
    bound.push(name);
    Ok(())
}

fn check_names<'a>(term: &'a Term, bound: &mut Vec<&'a Ident>) -> Result<()> {
    match term {
        Term::Name(name) if !bound.contains(&name) => {
            Err(Error::new(name.span(), format!("`{name}` is not bound in this row")))
        }
        Term::Name(_) | Term::Constant { .. } | Term::Rust(_) => Ok(()),
        Term::Instruction { operands: parts, .. } | Term::Helper { arguments: parts, .. } => {
            parts.iter().try_for_each(|part| check_names(part, bound))
        }
        Term::Steps { steps, result } => {
            let outer = bound.len();
            for (name, step) in steps {
                check_names(step, bound)?;
                bind(name, bound)?;
            }
            check_names(result, bound)?;
            bound.truncate(outer);
            Ok(())
        }
    }
}

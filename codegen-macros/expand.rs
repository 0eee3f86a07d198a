//! Writes the `match` for a checked table.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use crate::parse::{Operation, Row, Table, Term};

pub fn table(Table(rows): &Table) -> TokenStream {
    let is_first = |&(index, row): &(usize, &Row)| rows[..index].iter().all(|earlier| earlier.root != row.root);
    let roots = rows.iter().enumerate().filter(is_first).map(|(_, row)| path(&row.root));
    let mut assertions = TokenStream::new();
    let arms: Vec<_> = rows.iter().enumerate().map(|(index, row)| arm(index, row, &mut assertions)).collect();
    let heads = rows.iter().map(head);
    quote!({
        #assertions
        #[allow(unused_variables, unused_parens, clippy::all)]
        let table = Table::new(&[#(#roots),*], &[#(#heads),*], |it| {
            let (target, width, lanes) = (it.target, it.width(), it.lanes());
            match it.op() {
                #(#arms)*
                _ => None,
            }
        });
        table
    })
}

/// A row's root and classes, as text.
fn head(row: &Row) -> String {
    let classes: Vec<_> = row.classes.iter().map(Ident::to_string).collect();
    format!("{}{}{}", row.root.name, if classes.is_empty() { "" } else { ": " }, classes.join(" | "))
}

fn arm(index: usize, row: &Row, assertions: &mut TokenStream) -> TokenStream {
    let root = path(&row.root);
    assertions.extend(assert_arity(&row.root, row.operands.len()));
    let (names, positions) = (&row.operands, 0..row.operands.len());
    let bindings = quote!(#(let #names = it.operand(#positions);)*);

    let mut conditions = Vec::new();
    let classes =
        row.classes.iter().map(|class| format_ident!("{}", class.to_string().to_uppercase(), span = class.span()));
    if let Some(classes) = classes.map(|class| quote!(Class::#class)).reduce(|all, class| quote!(#all.or(#class))) {
        let message = format!("this row can never match: `{}` takes no such class", row.root.name);
        assertions.extend(
            quote_spanned!(row.classes[0].span()=> const _: () = assert!(#root.takes_class(#classes), #message);),
        );
        conditions.push(quote!(it.is(#classes)));
    }
    conditions.extend(row.guard.as_ref().map(|guard| quote!(({ #bindings #guard }))));
    let guard = (!conditions.is_empty()).then(|| quote!(if #(#conditions)&&*));

    let result = term(&row.result, assertions);
    // The optimizer cannot drop these calls, since they may panic.
    let sizes = ["width", "lanes"].into_iter().filter(|name| mentions(result.clone(), name));
    let sizes = sizes.map(|name| format_ident!("{name}"));
    quote!(#root #guard => Some((#index, |site| {
        let (it, target) = (site.subject(), site.target);
        #(let #sizes = it.#sizes();)*
        #bindings
        let result = #result;
        site.finish(result)
    })),)
}

fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(ident) => ident == name,
        _ => false,
    })
}

fn term(term_: &Term, assertions: &mut TokenStream) -> TokenStream {
    // Parts are built first, and in order, since each needs `site` to itself.
    let mut each = |parts: &[Term]| {
        let names: Vec<Ident> = (0..parts.len()).map(|position| format_ident!("part_{position}")).collect();
        let parts = parts.iter().map(|part| term(part, assertions));
        (quote!(let (#(#names,)*) = (#(#parts,)*);), names)
    };
    match term_ {
        Term::Name(name) => quote!(#name),
        Term::Rust(rust) => quote!((#rust).into()),
        Term::Constant { number, is_float, ty } => {
            let ty = ty.as_ref().map_or(quote!(site.lead), type_of);
            let make = if *is_float { quote!(float(ty, #number)) } else { quote!(int(ty, (#number) as i128)) };
            quote!({ let ty = #ty; site.#make })
        }
        Term::Instruction { operation, ty, operands } => {
            let ((parts, names), op) = (each(operands), path(operation));
            assertions.extend(assert_arity(operation, operands.len()));
            let ty = ty.as_ref().map(type_of).map_or(quote!(None), |ty| quote!(Some(#ty)));
            quote!({ #parts let ty = #ty; site.build(#op, ty, &[#(#names),*]) })
        }
        Term::Helper { name, arguments } => {
            let (parts, names) = each(arguments);
            quote!({ #parts #name(site, #(#names),*) })
        }
        Term::Steps { steps, result } => {
            let names = steps.iter().map(|step| &step.0);
            let steps: Vec<_> = steps.iter().map(|step| term(&step.1, assertions)).collect();
            let result = term(result, assertions);
            quote!({ #(let #names = #steps;)* #result })
        }
    }
}

fn type_of(name: &Ident) -> TokenStream {
    match name.to_string().as_str() {
        "T" => quote!(site.lead),
        "R" => quote!(site.subject().result_type()),
        _ => quote!(#name(site)),
    }
}

fn path(Operation { set, name }: &Operation) -> TokenStream {
    set.as_ref().map_or(quote_spanned!(name.span()=> Op::#name), |set| quote!(#set::#name))
}

fn assert_arity(operation: &Operation, count: usize) -> TokenStream {
    let (op, message) = (path(operation), format!("`{}` does not take {count} operands", operation.name));
    quote_spanned!(operation.name.span()=> const _: () = assert!(#op.takes(#count), #message);)
}

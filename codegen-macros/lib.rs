//! The `rules!` macro, which compiles a table of rewrite rules to a `match`. It knows no instruction: each name becomes
//! a path, and each arity a `const` assertion, so the Rust compiler checks them against the generated tables.

mod check;
mod expand;
mod parse;

/// A table of rows, each `Root(operands): classes if guard => result;`. The first row that matches wins.
///
/// ```text
/// /// Vulkan leaves a remainder with a negative operand undefined.
/// SRem(a, b): int if target.is_vulkan() => ISub(a, IMul(SDiv(a, b), b));
/// abs(a): unsigned => a;
/// ```
///
/// The classes (`bool`, `signed`, `unsigned`, `int`, `float`, joined by `|`) are those of the signature's `T`. The guard
/// is Rust, and sees the operands, `target`, `it` (the instruction), and the `width` and `lanes` of `T`. Both are optional.
///
/// | In a result | Means |
/// |---|---|
/// | `a` | an operand, or a name from `let` |
/// | `IAdd(a, b)`, `glsl::NMin(a, b)` | an instruction, whose type is inferred |
/// | `Bitcast<T>(a)` | the same with a type: `T`, `R` (the root's result), or a function of `site` |
/// | `1`, `-1`, `0.5`, `[width - 1]` | a constant of type `T`, or of the `<type>` after it; `[]` holds a Rust integer |
/// | `@helper(a, b)` | `helper(site, a, b)` |
/// | `#(Scope::Subgroup)` | Rust that converts into an operand, and sees `site`, `target`, `width` and `lanes` |
/// | `{ let x = …; … }` | named steps |
///
/// An unbound name, a wrong arity and a row that can never match are errors at that row. The expansion is
/// `Table::new(roots, heads, find)`, and uses `Table`, `Op` and `Class` from the scope around it.
#[proc_macro]
pub fn rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let table = syn::parse::<parse::Table>(input).and_then(|table| check::check(&table).map(|()| table));
    match table {
        Ok(table) => expand::table(&table).into(),
        Err(error) => {
            let errors = error.into_compile_error();
            quote::quote!({ #errors }).into()
        }
    }
}

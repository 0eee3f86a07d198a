//! Writes a call of each of the encoder's methods, and what it should encode, straight from Khronos's JSON.
//!
//! It shares no code with the library's generator, so that a mistake there cannot cancel out here.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

const GRAMMAR: &str = "../../grammar";

fn main() {
    println!("cargo::rerun-if-changed={GRAMMAR}/khronos");
    println!("cargo::rerun-if-changed={GRAMMAR}/data/sets.txt");
    let load = |name: &str| {
        let text = fs::read_to_string(format!("{GRAMMAR}/khronos/{name}.grammar.json")).ok()?;
        Some(serde_json::from_str::<Value>(&text).unwrap())
    };
    let core = load("spirv.core").unwrap();
    let mut cases = String::new();
    write_cases(&Set { core: &core, own: &core, module: "", import: "" }, &mut cases);
    let sets = fs::read_to_string(format!("{GRAMMAR}/data/sets.txt")).unwrap().replace(['<', '>'], "");
    for row in sets.lines().filter(|row| !row.starts_with('#')) {
        let [file, module, import] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { continue };
        if let Some(own) = load(&format!("extinst.{file}")) {
            write_cases(&Set { core: &core, own: &own, module, import }, &mut cases);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("cases.rs"), format!("&[\n{cases}]")).unwrap();
}

struct Set<'a> {
    core: &'a Value,
    own: &'a Value,
    /// Empty for the core.
    module: &'a str,
    import: &'a str,
}

/// The operands of one call.
struct Call<'a> {
    set: &'a Set<'a>,
    /// Whether to give optional operands, and to choose enumerants that have parameters.
    is_full: bool,
    /// What the readers should find. No two numbers in it are the same, so a swap shows.
    expected: Vec<String>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn write_cases(set: &Set, out: &mut String) {
    for instruction in list(&set.own["instructions"]) {
        let (name, number) = (text(&instruction["opname"]), &instruction["opcode"]);
        let is_result = |operand: &&Value| text(&operand["kind"]).starts_with("IdResult");
        let (results, operands): (Vec<&Value>, Vec<&Value>) =
            list(&instruction["operands"]).iter().partition(is_result);
        let has_type = results.len() == 2 || !set.module.is_empty();

        // A method takes operands one by one up to the first that is optional or that follows possible parameters.
        let opens = |operand: &&Value| set.has_parameters(text(&operand["kind"]));
        let first_optional = operands.iter().position(|operand| operand["quantifier"] == "?");
        let rest_start = first_optional.into_iter().chain(operands.iter().position(opens).map(|last| last + 1)).min();
        let (listed, rest) = operands.split_at(rest_start.unwrap_or(operands.len()));
        let needs_rest = name == "OpSpecConstantOp" || rest.iter().any(|operand| operand["quantifier"].is_null());

        for is_full in
            [false, true].into_iter().filter(|&is_full| if is_full { rest_start.is_some() } else { !needs_rest })
        {
            let mut call = Call { set, is_full, expected: Vec::new() };
            let mut arguments = Vec::from_iter(has_type.then(|| "TYPE".to_owned()));
            let mut tail = Vec::new();
            for (index, operand) in listed.iter().enumerate() {
                arguments.push(match (name, index) {
                    ("OpSwitch", 0) => call.known_id("SELECTOR"),
                    ("OpExtInst" | "OpExtInstWithForwardRefsKHR", 0) => call.known_id("UNKNOWN_SET"),
                    // The one width that fits the first encoding.
                    ("OpTypeFloat", 0) => call.expect("16_u32".into(), "Integer(16)".into()),
                    _ => call.operand(operand, &mut tail),
                });
            }
            if is_full {
                rest.iter().for_each(|operand| call.flat_operand(operand, &mut tail));
                arguments.push(tail.iter().rfold("()".to_owned(), |later, value| format!("({value}, {later})")));
            }
            let (arguments, expected) = (arguments.join(", "), call.expected.join(", "));
            for alias in [name].into_iter().chain(list(&instruction["aliases"]).iter().map(text)) {
                let call = format!("encoder.{}({arguments})", set.method(alias, is_full));
                let body = if has_type || results.len() == 1 {
                    format!("Some({call})")
                } else {
                    format!("{{ {call}; None }}")
                };
                let fields =
                    format!("name: {name:?}, import: {:?}, number: {number}, has_type: {has_type}", set.import);
                writeln!(out, "Case {{ {fields}, operands: &[{expected}], call: |encoder| {body} }},").unwrap();
            }
        }
    }
}

impl Set<'_> {
    /// A kind's JSON, and the path of its Rust type.
    fn kind(&self, name: &str) -> (&Value, String) {
        let is_it = |kind: &&Value| kind["kind"] == name;
        match list(&self.own["operand_kinds"]).iter().find(is_it) {
            Some(kind) if !self.module.is_empty() => (kind, format!("{}::kinds::{name}", self.module)),
            _ => (list(&self.core["operand_kinds"]).iter().find(is_it).unwrap(), name.into()),
        }
    }

    fn has_parameters(&self, kind: &str) -> bool {
        kind == "LiteralSpecConstantOpInteger"
            || list(&self.kind(kind).0["enumerants"]).iter().any(|each| !list(&each["parameters"]).is_empty())
    }

    fn method(&self, name: &str, is_full: bool) -> String {
        let letters: Vec<char> = if self.module.is_empty() { &name["Op".len()..] } else { name }.chars().collect();
        let mut method = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let is_inside_capitals =
                || letters[index - 1].is_uppercase() && !letters.get(index + 1).is_some_and(|next| next.is_lowercase());
            if index > 0 && letter.is_uppercase() && !is_inside_capitals() && !method.ends_with('_') {
                method.push('_');
            }
            method.push(letter.to_ascii_lowercase());
        }
        let suffix = if is_full {
            "_with"
        } else if method == "return" {
            "_"
        } else {
            ""
        };
        if self.module.is_empty() { method + suffix } else { format!("{}().{method}{suffix}", self.module) }
    }
}

impl Call<'_> {
    fn expect(&mut self, argument: String, expected: String) -> String {
        self.expected.push(format!("Expected::{expected}"));
        argument
    }

    fn known_id(&mut self, constant: &str) -> String {
        self.expect(constant.into(), format!("Id({constant}.0)"))
    }

    /// Adds an operand to `tail`, followed by its parameters.
    fn flat_operand(&mut self, operand: &Value, tail: &mut Vec<String>) {
        let place = tail.len();
        let value = self.operand(operand, tail);
        tail.insert(place, value.trim_start_matches('&').to_owned());
    }

    /// The argument for an operand. Its parameters go to `tail`.
    fn operand(&mut self, operand: &Value, tail: &mut Vec<String>) -> String {
        let first = self.value(text(&operand["kind"]), tail);
        if operand["quantifier"] == "*" {
            format!("&[{first}, {}]", self.value(text(&operand["kind"]), tail))
        } else {
            first
        }
    }

    fn value(&mut self, name: &str, tail: &mut Vec<String>) -> String {
        let (kind, path) = self.set.kind(name);
        let number = 100_000 + self.expected.len();
        match (text(&kind["category"]), name) {
            ("Id", _) => self.expect(format!("Id({number})"), format!("Id({number})")),
            ("Composite", _) => {
                let halves: Vec<String> =
                    list(&kind["bases"]).iter().map(|half| self.value(text(half), tail)).collect();
                format!("({})", halves.join(", "))
            }
            (_, "LiteralString") => {
                let string = format!("\"NonSemantic.Text{}\"", "s".repeat(self.expected.len()));
                self.expect(string.clone(), format!("Text({string})"))
            }
            (_, "LiteralSpecConstantOpInteger") => {
                let add = list(&self.set.core["instructions"]).iter().find(|each| each["opname"] == "OpIAdd").unwrap();
                let argument = self.expect("Op::IAdd".into(), format!("Named({name:?}, \"IAdd\", {})", add["opcode"]));
                list(&add["operands"])[2..].iter().for_each(|operand| self.flat_operand(operand, tail));
                argument
            }
            ("Literal", _) => self.expect(format!("{number}_u32"), format!("Integer({number})")),
            _ => {
                // The second choice if there is one, since the first tends to be 0.
                let wants_parameters = self.is_full && self.set.has_parameters(name);
                let fits = |each: &&Value| list(&each["parameters"]).is_empty() != wants_parameters;
                let choices = list(&kind["enumerants"]).iter().filter(fits);
                let chosen = choices.take(if name == "FPEncoding" { 1 } else { 2 }).last().unwrap();
                let (enumerant, value) = (text(&chosen["enumerant"]), chosen["value"].to_string().replace('"', ""));
                let stem = if enumerant.starts_with(char::is_numeric) { name } else { "" };
                let argument = self
                    .expect(format!("{path}::{stem}{enumerant}"), format!("Named({name:?}, {enumerant:?}, {value})"));
                list(&chosen["parameters"]).iter().for_each(|parameter| self.flat_operand(parameter, tail));
                argument
            }
        }
    }
}

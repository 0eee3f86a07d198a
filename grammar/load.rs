//! Turns the Khronos JSON into the model. Unknown keys are ignored, so that later grammars load.

use std::path::Path;

use serde_json::Value;

use crate::files::{CORE_FILE, set_stem};
use crate::table::{self, Row};
use crate::{Category, Enumerant, Error, File, Grammar, Instruction, Kind, Needs, Operand, Quantifier, Set, SetRole};

/// What is wrong with an item. Each caller puts its own name in front.
type Problem = String;

impl Grammar {
    /// Loads the Khronos JSON files in `khronos`, and the portable operations and import strings in `data`.
    pub fn load(khronos: &Path, data: &Path) -> Result<Self, Error> {
        let (mut grammar, files) = (Grammar::default(), File::all_in(khronos)?);
        grammar.add_set("core", CORE_FILE, "", SetRole::Core);
        grammar.read(&files[0])?;

        grammar.add_set("portable", "portable", "", SetRole::Portable);
        for path in table::files(&data.join("portable"))? {
            grammar.read(&File::read(path)?)?;
        }

        let known_sets: Vec<Row<3>> = table::rows(&data.join("sets.txt"))?;
        let file_name = |stem: &str| format!("extinst.{stem}.grammar.json");
        grammar.files_by_set = known_sets.iter().map(|row| (row.cells[1].clone(), file_name(&row.cells[0]))).collect();
        for (file, stem) in files.iter().filter_map(|file| Some((file, set_stem(&file.path)?))) {
            if let Some(Row { cells: [_, name, import], .. }) = known_sets.iter().find(|row| row.cells[0] == stem) {
                grammar.add_set(name, &file_name(stem), import, SetRole::Extended);
                grammar.read(file)?;
            } else {
                let file = file.path.display();
                grammar.warnings.push(format!("{file} is left out: data/sets.txt does not give its import string"));
            }
        }
        grammar.index_names()
    }

    /// Reads Khronos's files alone, for [`diff`](crate::diff). The core comes first, as from [`File::all_in`].
    pub fn from_files(files: &[File]) -> Result<Self, Error> {
        let mut grammar = Grammar::default();
        for file in files {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            let role = if grammar.sets.is_empty() { SetRole::Core } else { SetRole::Extended };
            grammar.add_set(&name, &name, "", role);
            grammar.read(file)?;
        }
        grammar.index_names()
    }

    fn add_set(&mut self, name: &str, file: &str, import: &str, role: SetRole) {
        let versioned = import.contains(['<', '>']);
        let import = import.replace(['<', '>'], "");
        self.sets.push(Set { name: name.to_owned(), file: file.to_owned(), import, versioned, role });
    }

    fn index_names(mut self) -> Result<Self, Error> {
        self.instructions.sort_by_key(|instruction| (instruction.set, instruction.number));
        for (index, instruction) in self.instructions.iter().enumerate() {
            for name in instruction.names() {
                if self.instructions_by_name.insert(self.qualify(instruction, name), index).is_some() {
                    let file = &self.sets[instruction.set].file;
                    return Err(Error::at(file, format_args!("{name}: found two instructions with this name")));
                }
            }
        }
        Ok(self)
    }

    /// Adds a file's kinds and instructions to the latest set.
    fn read(&mut self, File { path, text }: &File) -> Result<(), Error> {
        let json: Value = serde_json::from_str(text).map_err(|error| Error::in_file(path, error))?;
        // An import string ends in the set's version, or in its revision if it has none.
        if let Some(set) = self.sets.last_mut().filter(|set| set.versioned)
            && let Ok(version) = number(&json, "version").or_else(|_| number(&json, "revision"))
        {
            set.import = format!("{}{version}", set.import.trim_end_matches(|digit: char| digit.is_ascii_digit()));
        }
        self.read_items(&json).map_err(|problem| Error::in_file(path, problem))
    }

    fn read_items(&mut self, json: &Value) -> Result<(), Problem> {
        // Kinds refer to each other in any order, so all are named before any is filled in.
        let (set, first_kind) = (self.sets.len() - 1, self.kinds.len());
        for kind in list(json, "operand_kinds") {
            let name = name(kind, "kind")?.to_owned();
            let category = category(&name, text(kind, "category")?)?;
            self.kinds.push(Kind { name, set, category, enumerants: vec![], halves: vec![] });
        }
        for (index, kind) in (first_kind..).zip(list(json, "operand_kinds")) {
            self.fill_kind(index, kind).map_err(|problem| format!("{}: {problem}", self.kinds[index].name))?;
        }
        if list(json, "instructions").is_empty() {
            return Err("found no `instructions`".into());
        }
        for instruction in list(json, "instructions") {
            let name = name(instruction, "opname")?;
            self.add_instruction(name, instruction).map_err(|problem| format!("{name}: {problem}"))?;
        }
        Ok(())
    }

    fn fill_kind(&mut self, index: usize, json: &Value) -> Result<(), Problem> {
        let mut enumerants: Vec<Enumerant> = Vec::new();
        for entry in list(json, "enumerants") {
            let name = name(entry, "enumerant")?.to_owned();
            let within = |problem| format!("{name}: {problem}");
            let value = number(entry, "value").map_err(within)?;
            let parameters = self.operands(list(entry, "parameters")).map_err(within)?;
            let needs = needs(entry).map_err(within)?;
            let aliases = names(entry, "aliases").map_err(within)?;
            if enumerants.iter().flat_map(Enumerant::names).any(|known| *known == name || aliases.contains(known)) {
                return Err(within("found two enumerants with one name".into()));
            }
            match enumerants.iter_mut().find(|earlier| earlier.value == value) {
                Some(earlier) => earlier.aliases.push(name),
                None => enumerants.push(Enumerant { name, aliases, value, parameters, needs }),
            }
        }
        enumerants.sort_by_key(|enumerant| enumerant.value);
        let halves = names(json, "bases")?.iter().map(|name| self.kind_index(name)).collect::<Result<Vec<_>, _>>()?;
        if self.kinds[index].category == Category::Pair && halves.len() != 2 {
            return Err(format!("found {} `bases`, needed 2", halves.len()));
        }
        (self.kinds[index].enumerants, self.kinds[index].halves) = (enumerants, halves);
        Ok(())
    }

    fn add_instruction(&mut self, name: &str, json: &Value) -> Result<(), Problem> {
        let set = self.sets.len() - 1;
        let role = self.sets[set].role;
        let short = |name: &str| name.strip_prefix("Op").filter(|_| role == SetRole::Core).unwrap_or(name).to_owned();
        // Portable operations are never encoded, so they are numbered as they come.
        let number = if role == SetRole::Portable { self.instructions.len() as u32 } else { number(json, "opcode")? };
        if role == SetRole::Core && number > u16::MAX.into() {
            return Err(format!("the opcode {number} does not fit in 16 bits"));
        }
        if let Some(earlier) = self.instructions.iter_mut().rfind(|known| known.set == set && known.number == number) {
            earlier.aliases.push(short(name));
            return Ok(());
        }

        let mut operands = self.operands(list(json, "operands"))?;
        let mut take_leading = |kind: &str| {
            let leads = operands.first().is_some_and(|first| self.kinds[first.kind].name == kind);
            leads.then(|| operands.remove(0)).is_some() || role == SetRole::Extended
        };
        let (has_type, has_result) = (take_leading("IdResultType"), take_leading("IdResult"));
        self.instructions.push(Instruction {
            name: short(name),
            aliases: names(json, "aliases")?.iter().map(|alias| short(alias)).collect(),
            set,
            number,
            class: json["class"].as_str().unwrap_or_default().to_owned(),
            meaning: json["meaning"].as_str().unwrap_or_default().to_owned(),
            has_type,
            has_result,
            operands,
            needs: needs(json)?,
        });
        Ok(())
    }

    fn operands(&self, entries: &[Value]) -> Result<Vec<Operand>, Problem> {
        let operand = |entry: &Value| {
            let quantifier = match entry["quantifier"].as_str().unwrap_or_default() {
                "" => Quantifier::One,
                "?" => Quantifier::Optional,
                "*" => Quantifier::Many,
                other => return Err(format!("found the quantifier `{other}`, needed `?` or `*`")),
            };
            let name = entry["name"].as_str().unwrap_or_default().trim_matches('\'').to_owned();
            Ok(Operand { kind: self.kind_index(text(entry, "kind")?)?, quantifier, name })
        };
        entries.iter().map(operand).collect()
    }

    /// The debug-information sets reuse names with other values, so a set's own kinds come before the core's.
    fn kind_index(&self, name: &str) -> Result<usize, Problem> {
        let visible = |kind: &Kind| kind.name == name && (kind.set == 0 || kind.set == self.sets.len() - 1);
        self.kinds.iter().rposition(visible).ok_or_else(|| format!("there is no operand kind `{name}`"))
    }
}

fn category(kind: &str, category: &str) -> Result<Category, Problem> {
    Ok(match (category, kind) {
        ("Id", _) => Category::Id,
        ("ValueEnum", _) => Category::Enum,
        ("BitEnum", _) => Category::Mask,
        ("Composite", _) => Category::Pair,
        ("Literal", "LiteralString") => Category::String,
        ("Literal", "LiteralFloat") => Category::Float,
        ("Literal", "LiteralContextDependentNumber") => Category::Number,
        ("Literal", "LiteralExtInstInteger") => Category::ExtInst,
        ("Literal", "LiteralSpecConstantOpInteger") => Category::SpecOp,
        ("Literal", _) => Category::Integer,
        _ => return Err(format!("{kind}: there is no category `{category}`")),
    })
}

fn needs(json: &Value) -> Result<Needs, Problem> {
    let version = |key: &str, absent| match json[key].as_str() {
        None => Ok(absent),
        Some("None") => Ok(None),
        Some(text) => {
            let parsed = text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
            parsed.map(Some).ok_or_else(|| format!("found the {key} `{text}`, needed one like `1.3`"))
        }
    };
    let mut capabilities = names(json, "capabilities")?;
    capabilities.extend(json["capability"].as_str().map(str::to_owned));
    let extensions = names(json, "extensions")?;
    Ok(Needs {
        // The AMD sets give an extension and no version: they are in no core version.
        version: version("version", extensions.is_empty().then_some((1, 0)))?,
        last_version: version("lastVersion", None)?,
        capabilities,
        extensions,
        provisional: json["provisional"].as_bool().unwrap_or_default(),
    })
}

fn list<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

fn names(json: &Value, key: &str) -> Result<Vec<String>, Problem> {
    list(json, key).iter().map(|name| as_name(name, key).map(str::to_owned)).collect()
}

fn name<'a>(json: &'a Value, key: &str) -> Result<&'a str, Problem> {
    text(json, key).and_then(|_| as_name(&json[key], key))
}

/// A name goes into Rust code as it is.
fn as_name<'a>(json: &'a Value, key: &str) -> Result<&'a str, Problem> {
    let is_name =
        |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    json.as_str().filter(is_name).ok_or_else(|| format!("found {json} in `{key}`, needed letters, digits and `_`"))
}

fn text<'a>(json: &'a Value, key: &str) -> Result<&'a str, Problem> {
    json[key].as_str().ok_or_else(|| format!("an entry has no `{key}`"))
}

/// Releases write numbers as numbers, decimal strings and hexadecimal strings.
fn number(json: &Value, key: &str) -> Result<u32, Problem> {
    let parsed = match &json[key] {
        Value::String(text) => text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok(),
        other => other.as_u64().and_then(|number| number.try_into().ok()),
    };
    parsed.ok_or_else(|| format!("found {} for `{key}`, needed a 32-bit number", json[key]))
}

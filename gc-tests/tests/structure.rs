//! The shape of `gc-core/src`: imports point down the layers, and no type or folder sprawls.
#![cfg(not(loom))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, Token, Type, UseTree, Visibility};

/// From the bottom. The order is total, so any circle has a path that points up.
const LAYERS: [&str; 22] = [
    "system",
    "sync",
    "process",
    "config",
    "stats",
    "pacing",
    "trace",
    "memory",
    "alloc",
    "roots",
    "protocol",
    "walk",
    "threads",
    "marking",
    "services",
    "cycle",
    "mutator",
    "runtime",
    "api",
    "collections",
    "inspect",
    "saving",
];
const MOST_FIELDS: usize = 14;
const MOST_FILES_OF_METHODS: usize = 3;
const MOST_FILES_IN_A_FOLDER: usize = 16;

/// Each file's text, by its path from `src`.
type Sources = BTreeMap<String, String>;
type Words = Vec<String>;

/// What one file declares and names, outside its tests.
#[derive(Default)]
struct Facts {
    /// The module being visited, from the crate's root.
    module: Words,
    /// Each path that leads through the crate's root, from there.
    paths: Vec<Words>,
    /// Each name that a plain `pub use` exports, or `*`, with the first word of its path.
    exports: Vec<(String, String)>,
    /// The names of plain `pub` items.
    public: BTreeSet<String>,
    /// The fields of each struct.
    structs: Vec<(String, usize)>,
    /// The types that have inherent methods here.
    methods: BTreeSet<String>,
    /// Modules in other files that only tests compile.
    test_modules: Vec<Words>,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    fn needs_test(condition: &Meta) -> bool {
        match condition {
            Meta::Path(name) => name.is_ident("test") || name.is_ident("doctest"),
            Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => {
                let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
                parts.unwrap().iter().any(needs_test)
            }
            _ => false,
        }
    }
    attributes
        .iter()
        .any(|attribute| needs_test(&attribute.meta))
}

/// Each path that a `use` brings in, with the name that it gets.
fn flatten(tree: &UseTree) -> Vec<(Words, String)> {
    let leaf = |word: String, name: String| vec![(vec![word], name)];
    match tree {
        UseTree::Name(name) => leaf(name.ident.to_string(), name.ident.to_string()),
        UseTree::Rename(name) => leaf(name.ident.to_string(), name.rename.to_string()),
        UseTree::Glob(_) => leaf("*".into(), "*".into()),
        UseTree::Group(group) => group.items.iter().flat_map(flatten).collect(),
        UseTree::Path(path) => (flatten(&path.tree).into_iter())
            .map(|(rest, name)| ([vec![path.ident.to_string()], rest].concat(), name))
            .collect(),
    }
}

impl Facts {
    fn of(file: &str, text: &str) -> Self {
        let mut facts = Self {
            module: module_of(file),
            ..Self::default()
        };
        facts.visit_file(&syn::parse_file(text).unwrap_or_else(|error| panic!("{file}: {error}")));
        facts
    }

    fn note_path(&mut self, words: &[String]) {
        let supers = words.iter().take_while(|word| *word == "super").count();
        let to_root = match words[0].as_str() {
            "crate" | "gc_core" => 1,
            _ if supers > 0 && supers == self.module.len() => supers,
            _ => return,
        };
        // `pub(crate)` is a path too.
        if words.len() > to_root {
            self.paths.push(words[to_root..].to_vec());
        }
    }

    /// Finds the paths in a macro, whose tokens need not parse.
    fn scan(&mut self, tokens: TokenStream) {
        let mut words = Words::new();
        let mut colons = 0;
        for token in tokens {
            let continues = colons == 2;
            colons = match &token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => colons + 1,
                _ => 0,
            };
            match token {
                TokenTree::Ident(word) => {
                    words.truncate(if continues { words.len() } else { 0 });
                    words.push(word.to_string());
                    self.note_path(&words);
                }
                TokenTree::Group(group) if continues && group.delimiter() == Delimiter::Brace => {
                    if let Ok(tree) = syn::parse2(TokenTree::Group(group).into()) {
                        for (rest, _) in flatten(&tree) {
                            self.note_path(&[words.clone(), rest].concat());
                        }
                    }
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Facts {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, named) = match item {
            Item::Const(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Enum(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Fn(item) => (&item.attrs, Some((&item.vis, &item.sig.ident))),
            Item::Mod(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Static(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Struct(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Trait(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Type(item) => (&item.attrs, Some((&item.vis, &item.ident))),
            Item::Impl(item) => (&item.attrs, None),
            Item::Macro(item) => (&item.attrs, None),
            Item::Use(item) => (&item.attrs, None),
            _ => return visit::visit_item(self, item),
        };
        if is_for_tests(attributes) {
            if let Item::Mod(module) = item {
                let name = vec![module.ident.to_string()];
                self.test_modules.push([self.module.clone(), name].concat());
            }
            return;
        }
        match (item, named) {
            (_, Some((Visibility::Public(_), name))) => _ = self.public.insert(name.to_string()),
            (Item::Macro(item), _)
                if attributes
                    .iter()
                    .any(|it| it.path().is_ident("macro_export")) =>
            {
                let name = item.ident.as_ref().unwrap().to_string();
                self.public.insert(format!("{name}!"));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.module.push(module.ident.to_string());
        visit::visit_item_mod(self, module);
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for (words, name) in flatten(&item.tree) {
            self.note_path(&words);
            if matches!(item.vis, Visibility::Public(_)) {
                self.exports.push((name, words[0].clone()));
            }
        }
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.structs
            .push((item.ident.to_string(), item.fields.len()));
        visit::visit_item_struct(self, item);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, Type::Path(owner)) = (&item.trait_, &*item.self_ty) {
            let name = &owner.path.segments.last().unwrap().ident;
            self.methods.insert(name.to_string());
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let words: Words = path
            .segments
            .iter()
            .map(|part| part.ident.to_string())
            .collect();
        self.note_path(&words);
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }
}

fn module_of(file: &str) -> Words {
    let words = file.trim_end_matches(".rs").split('/');
    words
        .filter(|word| !["mod", "lib"].contains(word))
        .map(String::from)
        .collect()
}

fn folder_of(file: &str) -> &str {
    file.split_once('/').map_or("", |(folder, _)| folder)
}

/// The crate without its tests.
struct Crate {
    files: BTreeMap<String, Facts>,
    /// The folder, or the other crate, behind each name that the root exports.
    exports: BTreeMap<String, String>,
}

impl Crate {
    fn new(sources: &Sources) -> Self {
        let parse = |(file, text): (&String, &String)| (file.clone(), Facts::of(file, text));
        let mut files: BTreeMap<_, _> = sources.iter().map(parse).collect();
        let tests: Vec<_> = files
            .values()
            .flat_map(|facts| facts.test_modules.clone())
            .collect();
        files.retain(|_, facts| !tests.iter().any(|test| facts.module.starts_with(test)));

        let mut exports = BTreeMap::new();
        for (file, facts) in &files {
            let macros = facts
                .public
                .iter()
                .filter_map(|name| name.strip_suffix('!'));
            exports.extend(macros.map(|name| (name.into(), folder_of(file).into())));
        }
        for (name, from) in &files["lib.rs"].exports {
            if name == "*" {
                let facts = &files[&format!("{from}/mod.rs")];
                let names = facts
                    .exports
                    .iter()
                    .map(|(name, _)| name)
                    .chain(&facts.public);
                exports.extend(names.map(|name| (name.clone(), from.clone())));
            } else if LAYERS.contains(&&**from) || !exports.contains_key(name) {
                // A derive shares its name with its trait, whose folder is the one that counts.
                exports.insert(name.clone(), from.clone());
            }
        }
        Self { files, exports }
    }

    fn upward_paths(&self) -> BTreeSet<String> {
        let height = |folder: &str| LAYERS.iter().position(|layer| *layer == folder);
        let mut faults = BTreeSet::new();
        for (file, facts) in self.files.iter().filter(|(file, _)| *file != "lib.rs") {
            let Some(own) = height(folder_of(file)) else {
                faults.insert(format!("{file} is in no layer"));
                continue;
            };
            for name in facts.paths.iter().map(|path| &path[0]) {
                let folder = self.exports.get(name).unwrap_or(name);
                match height(folder) {
                    Some(other) if other > own => {
                        faults.insert(format!("{file} names crate::{name}, up in {folder}"));
                    }
                    None if !self.exports.contains_key(name) => {
                        faults.insert(format!("{file} names crate::{name}, which is in no layer"));
                    }
                    _ => {}
                }
            }
        }
        faults
    }

    /// The file, name and fields of each struct that users cannot name, whatever its `pub` says.
    fn internal_structs(&self) -> impl Iterator<Item = (&str, &str, usize)> {
        self.files.iter().flat_map(move |(file, facts)| {
            let is_exported = |name: &String| {
                facts.public.contains(name)
                    && self
                        .exports
                        .get(name)
                        .is_some_and(|from| from == folder_of(file))
            };
            let internal = facts
                .structs
                .iter()
                .filter(move |(name, _)| !is_exported(name));
            internal.map(|(name, fields)| (file.as_str(), name.as_str(), *fields))
        })
    }

    fn wide_structs(&self) -> BTreeSet<String> {
        (self.internal_structs())
            .filter(|&(_, _, fields)| fields > MOST_FIELDS)
            .map(|(file, name, fields)| format!("{name} in {file} has {fields} fields"))
            .collect()
    }

    fn scattered_structs(&self) -> BTreeSet<String> {
        // Of the structs that share a name, methods are taken to be the nearest one's.
        let owner = |name: &str, user: &Facts| {
            let declares = |facts: &Facts| facts.structs.iter().any(|(other, _)| other == name);
            let nearness = |facts: &Facts| {
                let pairs = facts.module.iter().zip(&user.module);
                (
                    pairs.take_while(|(a, b)| a == b).count(),
                    facts.module == user.module,
                )
            };
            let owners = self.files.iter().filter(|(_, facts)| declares(facts));
            owners
                .max_by_key(|(_, facts)| nearness(facts))
                .map(|(file, _)| file.as_str())
        };
        let check = |(file, name, _): (&str, &str, usize)| {
            let count = (self.files.values())
                .filter(|facts| facts.methods.contains(name) && owner(name, facts) == Some(file))
                .count();
            (count > MOST_FILES_OF_METHODS)
                .then(|| format!("{name} in {file} has methods in {count} files"))
        };
        self.internal_structs().filter_map(check).collect()
    }
}

fn crowded_folders(sources: &Sources) -> BTreeSet<String> {
    let mut counts = BTreeMap::new();
    for (folder, _) in sources.keys().filter_map(|file| file.rsplit_once('/')) {
        *counts.entry(folder).or_insert(0) += 1;
    }
    (counts.into_iter())
        .filter(|&(folder, count)| folder != "api" && count > MOST_FILES_IN_A_FOLDER)
        .map(|(folder, count)| format!("{folder} has {count} files"))
        .collect()
}

fn gc_core() -> Sources {
    fn read(folder: &Path, prefix: &str, sources: &mut Sources) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = format!("{prefix}{}", entry.file_name().display());
            if entry.path().is_dir() {
                read(&entry.path(), &format!("{name}/"), sources);
            } else if name.ends_with(".rs") {
                sources.insert(name, fs::read_to_string(entry.path()).unwrap());
            }
        }
    }
    let mut sources = Sources::new();
    read(Path::new("../gc-core/src"), "", &mut sources);
    sources
}

#[track_caller]
fn assert_faults(found: BTreeSet<String>, expected: &[&str]) {
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn no_path_points_up_a_layer() {
    assert_faults(Crate::new(&gc_core()).upward_paths(), &[]);
}

#[test]
fn no_internal_struct_has_too_many_fields() {
    assert_faults(Crate::new(&gc_core()).wide_structs(), &[]);
}

#[test]
fn no_internal_struct_has_its_methods_in_too_many_files() {
    assert_faults(Crate::new(&gc_core()).scattered_structs(), &[]);
}

#[test]
fn only_the_lowest_layer_asks_which_system_it_is_on() {
    let asks = |line: &str| {
        let names = [
            "unix",
            "windows",
            "target_os",
            "target_vendor",
            "target_env",
        ];
        line.contains("libc::")
            || line.contains("cfg") && names.iter().any(|name| line.contains(name))
    };
    let outside_tests = |text: &str| {
        text.split("#[cfg(test)]\nmod")
            .next()
            .unwrap()
            .lines()
            .any(asks)
    };
    let (own, others): (Vec<_>, Vec<_>) = (gc_core().into_iter())
        .filter_map(|(file, text)| outside_tests(&text).then_some(file))
        .partition(|file| file.starts_with("system"));
    assert!(!own.is_empty() && others.is_empty(), "{others:?}");
}

#[test]
fn no_folder_but_the_api_has_too_many_files() {
    assert_faults(crowded_folders(&gc_core()), &[]);
}

/// A small crate, with these files added.
fn sample(files: &[(&str, &str)]) -> Sources {
    let base = [
        (
            "lib.rs",
            "pub use api::Heap; pub use inspect::*; pub use trace::Trace; pub use derive::Trace;",
        ),
        ("inspect/mod.rs", "pub use census::Census;"),
        ("sync/mod.rs", "#[cfg(all(test, not(loom)))] mod tests;"),
        ("sync/tests.rs", "use crate::Heap;"),
    ];
    (base.iter().chain(files))
        .map(|&(file, text)| (file.into(), text.into()))
        .collect()
}

#[test]
fn path_that_points_up_is_found_however_it_is_written() {
    for (text, fault) in [
        (
            "use crate::{sync::Gauge, cycle::Core};",
            "cycle, up in cycle",
        ),
        ("fn f(_: Vec<crate::Heap>) {}", "Heap, up in api"),
        ("use crate::Census as Count;", "Census, up in inspect"),
        ("use crate::Trace;", "Trace, up in trace"),
        ("use super::super::walk;", "walk, up in walk"),
        (
            "fn f() { assert!(crate::roots::g()) }",
            "roots, up in roots",
        ),
        (
            "macro_rules! m { () => { use $crate::{Heap}; } }",
            "Heap, up in api",
        ),
        ("#[cfg(not(test))] use crate::Heap;", "Heap, up in api"),
        ("use crate::*;", "*, which is in no layer"),
    ] {
        let found = Crate::new(&sample(&[("stats/a.rs", text)])).upward_paths();
        assert_faults(found, &[&format!("stats/a.rs names crate::{fault}")]);
    }
    let found = Crate::new(&sample(&[("other/a.rs", "")])).upward_paths();
    assert_faults(found, &["other/a.rs is in no layer"]);
}

#[test]
fn docs_and_tests_may_point_up() {
    let text =
        "/// [`crate::Heap`]\npub(crate) use crate::sync; #[cfg(test)] mod t { use crate::Heap; }";
    assert_faults(
        Crate::new(&sample(&[("stats/a.rs", text)])).upward_paths(),
        &[],
    );
}

#[test]
fn wide_struct_is_found_unless_it_is_exported() {
    let tuple = |name, fields| format!("pub struct {name}({});", "u8,".repeat(fields));
    let text = [tuple("Heap", 15), tuple("Wide", 15), tuple("Full", 14)].concat();
    let found = Crate::new(&sample(&[("api/a.rs", &text)])).wide_structs();
    assert_faults(found, &["Wide in api/a.rs has 15 fields"]);
}

#[test]
fn methods_in_a_fourth_file_are_found() {
    let mut files = vec![
        ("cycle/a.rs", "struct Core; impl Core {}"),
        ("cycle/b.rs", "impl super::Core {}"),
        ("runtime/a.rs", "impl Core {}"),
        ("runtime/b.rs", "impl Drop for Core {}"),
        ("walk/a.rs", "struct Core; impl Core {}"),
    ];
    assert_faults(Crate::new(&sample(&files)).scattered_structs(), &[]);
    files.push(("cycle/c.rs", "impl Core {}"));
    files.retain(|(file, _)| *file != "walk/a.rs");
    let found = Crate::new(&sample(&files)).scattered_structs();
    assert_faults(found, &["Core in cycle/a.rs has methods in 4 files"]);
}

#[test]
fn seventeenth_file_is_found_outside_the_api() {
    let files = [("api", 17), ("cycle", 17), ("walk", 16)]
        .into_iter()
        .flat_map(|(folder, count)| {
            (0..count).map(move |file| (format!("{folder}/{file}.rs"), String::new()))
        });
    assert_faults(crowded_folders(&files.collect()), &["cycle has 17 files"]);
}

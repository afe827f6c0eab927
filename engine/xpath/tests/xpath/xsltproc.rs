//! The same stylesheets and expressions, here and in libxslt.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use tabane_xpath::{Object, Output, QName, Stylesheet, Tree};

use crate::generate::{Depth, document, expression, seeds};
use crate::meaning;
use crate::stylesheets::{FOLDER, read, whole};

/// What a result means, with the prefixes in scope at each element if they are to be the same too.
fn summary(output: &Output, with_prefixes: bool) -> String {
    let tree = match output {
        Output::Text(text) => return text.clone(),
        Output::Xml(tree) => tree,
    };
    let mut summary = meaning(tree.root());
    for element in crate::select(tree.root(), "//*")
        .into_iter()
        .filter(|_| with_prefixes)
    {
        let mut prefixes: Vec<_> = crate::select(element, "namespace::*")
            .into_iter()
            .map(meaning)
            .collect();
        prefixes.sort();
        summary += &format!("\n{prefixes:?}");
    }
    summary
}

fn compare(name: &str, stylesheet: &str, source: &str) {
    let compiled =
        Stylesheet::parse(stylesheet, &read).unwrap_or_else(|it| panic!("{name}: {it:?}"));
    let parameters = [(QName::new("", "rate"), Object::Number(3.0))];
    let ours = compiled.transform(Tree::parse(source).unwrap().root(), &parameters);
    let ours = ours.unwrap_or_else(|error| panic!("{name}: {error}"));

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("xslt")
        .join(name);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("main.xsl"), stylesheet).unwrap();
    std::fs::write(folder.join("source.xml"), source).unwrap();
    let libraries = format!("{FOLDER}/lib");
    let arguments = [
        "--nonet",
        "--path",
        &libraries,
        "--param",
        "rate",
        "3",
        "main.xsl",
        "source.xml",
    ];
    let ran = Command::new("xsltproc")
        .args(arguments)
        .current_dir(&folder)
        .output()
        .expect("xsltproc is installed");
    assert!(
        ran.status.success(),
        "{name}: {}",
        String::from_utf8_lossy(&ran.stderr)
    );
    let text = String::from_utf8(ran.stdout).unwrap();
    let theirs = match ours {
        Output::Xml(_) => Output::Xml(Tree::parse(&text).unwrap()),
        Output::Text(_) => Output::Text(text),
    };
    let [ours, theirs] =
        [ours, theirs].map(|it| summary(&it, matches!(name, "prefixes" | "any identity")));
    let differences: Vec<_> = ours
        .split("<")
        .zip(theirs.split("<"))
        .filter(|it| it.0 != it.1)
        .take(5)
        .collect();
    assert!(ours == theirs, "{name}, in {folder:?}: {differences:#?}");
}

#[test]
fn stylesheets_give_the_same_results() {
    for case in include_str!("xslt/cases.txt").split("\n## ").skip(1) {
        let (name, content) = case.split_once('\n').unwrap();
        let is_whole = content.contains("xmlns:xsl=");
        let stylesheet = if is_whole {
            content.into()
        } else {
            whole(content)
        };
        compare(name, &stylesheet, include_str!("xslt/orders.xml"));
        for seed in (0..6).filter(|_| name.starts_with("any")) {
            compare(name, &stylesheet, &document(&mut Rng::with_seed(seed)));
        }
    }
}

#[test]
fn generated_expressions_give_the_same_results() {
    for seed in seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        let mut content = String::new();
        for _ in 0..100 {
            let source = expression(
                rng,
                Depth {
                    levels: 3,
                    operand: "",
                },
            )
            .replace('<', "&lt;");
            // It puts text, comments and instructions out of document order.
            let leaves = [
                "node()",
                "text()",
                "comment()",
                "processing-instruction('i')",
            ];
            let source = leaves
                .iter()
                .fold(source, |source, it| source.replace(it, "*"));
            content += &format!(r#"<e source="{source}" is="{{boolean({source})}}"/>"#);
        }
        let rule = format!(r#"<xsl:template match="/*/*"><r>{content}</r></xsl:template>"#);
        let top = r#"<xsl:template match="/"><all><xsl:apply-templates/></all></xsl:template>"#;
        compare("generated", &whole(&(rule + top)), &document(rng));
    }
}

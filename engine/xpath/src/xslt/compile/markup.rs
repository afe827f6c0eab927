//! XSLT's elements, their attributes, and what can be wrong with them.

use crate::xslt::XSLT;
use crate::xslt::program::choice;
use crate::xslt::space::is_blank;
use crate::{Kind, Node};

pub struct Flaw {
    pub offset: usize,
    pub message: String,
    pub is_unsupported: bool,
}

pub type Checked<T> = Result<T, Flaw>;

impl Flaw {
    pub fn at(offset: usize, message: String) -> Self {
        Self {
            offset,
            message,
            is_unsupported: false,
        }
    }

    pub fn new(element: Node, message: impl Into<String>) -> Self {
        Self::at(element.offset(), message.into())
    }

    pub fn unsupported(element: Node, what: &str) -> Self {
        Self {
            is_unsupported: true,
            ..Self::new(element, format!("{what} is not supported"))
        }
    }

    pub fn misplaced(element: Node) -> Self {
        Self::new(element, format!("{} cannot stand here", written(element)))
    }
}

/// The attributes of each instruction.
pub fn instruction_attributes(name: &str) -> Option<&'static str> {
    Some(match name {
        "apply-imports" | "choose" | "comment" | "fallback" => "",
        "apply-templates" => "select mode",
        "attribute" => "name namespace",
        "call-template" | "processing-instruction" => "name",
        "copy" => "use-attribute-sets",
        "copy-of" | "for-each" => "select",
        "element" => "name namespace use-attribute-sets",
        "if" => "test",
        "message" => "terminate",
        "number" => "level count from value format grouping-separator grouping-size",
        "text" => "disable-output-escaping",
        "value-of" => "select disable-output-escaping",
        "variable" => "name select",
        _ => return None,
    })
}

fn attributes_of(name: &str) -> Option<&'static str> {
    Some(match name {
        "attribute-set" => "name use-attribute-sets",
        "decimal-format" => {
            "name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille zero-digit digit \
             pattern-separator"
        }
        "import" | "include" => "href",
        "key" => "name match use",
        "otherwise" => "",
        "output" => {
            "method version encoding omit-xml-declaration standalone doctype-public doctype-system \
             cdata-section-elements indent media-type"
        }
        "param" | "with-param" => "name select",
        "preserve-space" | "strip-space" => "elements",
        "sort" => "select data-type order case-order",
        "stylesheet" | "transform" => {
            "id version extension-element-prefixes exclude-result-prefixes"
        }
        "template" => "match name priority mode",
        "when" => "test",
        _ => return instruction_attributes(name),
    })
}

pub fn xslt_name(node: Node<'_>) -> Option<&str> {
    (node.namespace() == XSLT).then(|| node.local_name())
}

pub fn written(node: Node) -> String {
    let mut name = String::new();
    node.write_name(&mut name);
    name
}

/// Refuses an element of XSLT that is unknown, or has an attribute that is.
pub fn check_attributes(element: Node) -> Checked<()> {
    let (known, namespace) = match xslt_name(element) {
        Some(name) => (
            attributes_of(name).ok_or_else(|| Flaw::unsupported(element, &written(element)))?,
            "",
        ),
        None => (
            "version extension-element-prefixes exclude-result-prefixes use-attribute-sets",
            XSLT,
        ),
    };
    for attribute in element
        .attributes()
        .filter(|it| it.namespace() == namespace)
    {
        if !known.split(' ').any(|it| it == attribute.local_name()) {
            let what = format!(
                "the attribute {} of {}",
                written(attribute),
                written(element)
            );
            return Err(Flaw::unsupported(element, &what));
        }
    }
    match namespace.is_empty() && flag(element, "disable-output-escaping")? {
        true => Err(Flaw::unsupported(element, "disable-output-escaping")),
        false => Ok(()),
    }
}

pub fn required<'t>(element: Node<'t>, attribute: &str) -> Checked<&'t str> {
    let missing = || {
        Flaw::new(
            element,
            format!("{} needs the attribute {attribute}", written(element)),
        )
    };
    element.attribute("", attribute).ok_or_else(missing)
}

pub fn flag(element: Node, attribute: &str) -> Checked<bool> {
    let value = element.attribute("", attribute).unwrap_or("no");
    choice(attribute, ["no", "yes"], value).map_err(|message| Flaw::new(element, message))
}

/// The words of an attribute that XSLT's elements have, and that others have with XSLT's prefix.
pub fn words<'t>(element: Node<'t>, attribute: &str) -> std::str::SplitAsciiWhitespace<'t> {
    let namespace = if xslt_name(element).is_some() {
        ""
    } else {
        XSLT
    };
    element
        .attribute(namespace, attribute)
        .unwrap_or_default()
        .split_ascii_whitespace()
}

/// The children of an element that may hold no text.
pub fn elements(parent: Node<'_>) -> Checked<Vec<Node<'_>>> {
    if parent
        .children()
        .any(|it| it.kind() == Kind::Text && !is_blank(it.value()))
    {
        return Err(Flaw::new(
            parent,
            format!("{} cannot hold text", written(parent)),
        ));
    }
    Ok(parent.children().filter(|it| it.is_element()).collect())
}

/// The children of an element that may hold only these of XSLT.
pub fn only<'t>(parent: Node<'t>, names: &[&str]) -> Checked<Vec<Node<'t>>> {
    let children = elements(parent)?;
    for &child in &children {
        check_attributes(child)?;
        if !xslt_name(child).is_some_and(|it| names.contains(&it)) {
            return Err(Flaw::misplaced(child));
        }
    }
    Ok(children)
}

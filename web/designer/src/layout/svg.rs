//! The drawing as an SVG file that needs nothing else. Its colours are attributes, which every program reads,
//! and the page overrides them by class.

use std::fmt::Write;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::caption::hundredths_of_em;
use super::{Arrangement, Caption, Form, Rect, Scene, Shape, Stroke, rounded_path};
use crate::document::{Document, Key, Verdict};

const ICONS: &str = include_str!("../../../../www/icons.svg");
const LINE: &str = "#64748b";
const SLATE: &str = "#334155";

/// The path data of a symbol in `www/icons.svg`.
pub fn icon_path(name: &str) -> Option<&'static str> {
    static PATHS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let symbol = |line: &'static str| {
            let (name, rest) = line.split_once("id=\"icon-")?.1.split_once('"')?;
            Some((name, rest.split_once(" d=\"")?.1.split_once('"')?.0))
        };
        ICONS.lines().filter_map(symbol).collect()
    });
    PATHS.get(name).copied()
}

fn escape(text: &str) -> String {
    let allowed = |c: char| {
        if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
            ' '
        } else {
            c
        }
    };
    let text: String = text.chars().map(allowed).collect();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// Breaks text into lines, at spaces where it has any, and cuts what is left over with an ellipsis.
fn wrap(mut text: &str, size: i32, is_code: bool, width: i32, most_lines: i32) -> Vec<String> {
    let mut lines = Vec::new();
    for left in (0..most_lines).rev() {
        let mut used = 0;
        let Some(end) = text.find(|c| {
            used += hundredths_of_em(c, is_code) * size;
            // The estimate is for the widest of the usual fonts.
            used > (width + 1) * if is_code || c >= '\u{1100}' { 100 } else { 108 }
        }) else {
            lines.push(text.into());
            break;
        };
        if left == 0 {
            lines.push(format!(
                "{}…",
                &text[..text.floor_char_boundary(end.saturating_sub(1))]
            ));
        } else {
            let end = text[..end]
                .rfind(' ')
                .filter(|space| *space > end / 2)
                .unwrap_or(end);
            lines.push(text[..end].into());
            text = text[end..].trim_start();
        }
    }
    lines
}

struct Picture(String);

impl Picture {
    fn add(&mut self, markup: std::fmt::Arguments) {
        self.0.write_fmt(markup).unwrap_or_default();
    }

    fn rect(
        &mut self,
        Rect {
            x,
            y,
            width,
            height,
        }: Rect,
        radius: i32,
        attributes: &str,
    ) {
        self.add(format_args!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" {attributes}/>"#));
    }

    fn text(&mut self, x: i32, y: i32, size: i32, attributes: &str, text: &str) {
        self.add(format_args!(
            r#"<text x="{x}" y="{y}" font-size="{size}" {attributes}>{}</text>"#,
            escape(text)
        ));
    }

    fn icon(&mut self, name: &str, x: i32, middle: i32) {
        if let Some(data) = icon_path(name) {
            let top = middle - 8;
            self.add(format_args!(
                r#"<path class="strong" d="{data}" transform="translate({x} {top}) scale(.667)" stroke="{SLATE}" stroke-width="1.9"/>"#
            ));
        }
    }

    fn wires(&mut self, scene: &Scene) {
        let looks: [(&[Stroke], &str, &str); 5] = [
            (
                &[Stroke::Line, Stroke::Arrow],
                LINE,
                r#"class="line" stroke-width="1.5""#,
            ),
            (
                &[Stroke::Dashed],
                LINE,
                r#"class="line" stroke-width="1.5" stroke-dasharray="3 5""#,
            ),
            (&[Stroke::Stop], LINE, r#"class="line" stroke-width="9""#),
            (&[Stroke::Bar], SLATE, r#"class="strong" stroke-width="5""#),
            (&[Stroke::Link], SLATE, r#"class="strong" stroke-width="2""#),
        ];
        for (strokes, colour, attributes) in looks {
            let mut data = String::new();
            for wire in scene
                .wires
                .iter()
                .filter(|wire| strokes.contains(&wire.stroke))
            {
                wire.stroke.trace(&mut data, &wire.points);
            }
            for (_, way) in scene.links.iter().filter(|_| strokes == [Stroke::Link]) {
                rounded_path(&mut data, way, 24, true);
            }
            self.add(format_args!(
                "<path d=\"{data}\" stroke=\"{colour}\" {attributes}/>\n"
            ));
        }
    }

    fn shape(&mut self, Shape { form, rect, .. }: Shape, caption: &Caption) {
        const PAPER: &str = r##"class="paper" fill="#fff" stroke="#cbd5e1""##;
        const INK: &str = r##"class="ink" fill="#0f172a""##;
        let middle = rect.y + rect.height / 2;
        let size = if matches!(form, Form::Chip | Form::Label | Form::Test) {
            12
        } else {
            14
        };
        match form {
            Form::Frame => return self.rect(rect, 12, r##"class="fence" stroke="#cbd5e1""##),
            Form::Diamond => self.add(format_args!(
                r##"<path class="paper strong" d="M{} {middle}l20-20 20 20-20 20z" fill="#fff" stroke="{SLATE}" stroke-width="1.5"/>"##,
                rect.x
            )),
            Form::Head | Form::End => self.rect(rect, 16, r##"class="paper sunken" fill="#f1f5f9" stroke="#cbd5e1""##),
            _ => self.rect(rect, 8, PAPER),
        }
        let indent = match form {
            _ if caption.icon.is_empty() => 10,
            Form::Diamond => 46,
            _ => 34,
        };
        self.icon(
            caption.icon,
            rect.x + if form == Form::Diamond { 12 } else { 11 },
            middle,
        );
        let (width, is_card) = (rect.width - indent - 8, form == Form::Card);
        let lines = wrap(
            &caption.title,
            size,
            caption.is_code,
            width,
            if is_card { 2 } else { (rect.height - 8) / 16 },
        );
        let mut y = middle - (lines.len() as i32 + i32::from(is_card)) * 8 + 12;
        let (x, anchor) = if caption.icon.is_empty() {
            (rect.x + rect.width / 2, "middle")
        } else {
            (rect.x + indent, "start")
        };
        let font = if caption.is_code {
            r#"font-family="ui-monospace, Menlo, Consolas, monospace""#
        } else {
            r#"font-weight="500""#
        };
        for line in lines {
            self.text(
                x,
                y,
                size,
                &format!(r#"{INK} {font} text-anchor="{anchor}""#),
                &line,
            );
            y += 17;
        }
        for line in wrap(&caption.detail, 12, false, width, is_card.into()) {
            self.text(x, y, 12, r##"class="quiet" fill="#526077""##, &line);
        }
    }
}

/// A shape's SVG inside an outline and a word, whose colours the page gives.
pub fn marked(shape: &str, rect: Rect, key: Key, verdict: Verdict) -> String {
    let (word, class) = (verdict.word(), verdict.class());
    let mut picture = Picture(format!(
        r#"<g class="{class}" data-mark="{}">{shape}"#,
        key.0
    ));
    picture.rect(rect.grown(2, 2), 10, r#"class="mark""#);
    let tag = Rect::new(rect.right() - 66, rect.y - 16, 68, 16);
    picture.rect(tag, 8, r#"class="tag""#);
    let style = r#"class="word" text-anchor="middle""#;
    picture.text(rect.right() - 32, rect.y - 4, 11, style, word);
    picture.0 + "</g>\n"
}

/// `verdict` says which nodes to mark as differing from another version.
pub fn draw(
    document: &Document,
    arrangement: &Arrangement,
    verdict: &dyn Fn(Key) -> Option<Verdict>,
) -> String {
    let scene = Scene::arranged(document, arrangement);
    let (width, height, title) = (
        scene.width,
        scene.height,
        escape(&document.title(document.root())),
    );
    let mut picture = Picture(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" style="--width:{width}px" role="img" aria-label="{title}" fill="none" stroke-linecap="round" stroke-linejoin="round" font-family="system-ui, sans-serif">
<title>{title}</title>
"#
    ));
    picture.rect(
        Rect::new(0, 0, width, height),
        0,
        r##"class="ground" fill="#fff""##,
    );
    picture.wires(&scene);
    for shape in &scene.shapes {
        let node = &document[shape.key];
        let mut caption = Caption::new(document, node, shape.form);
        if arrangement.hides_content(document, node) {
            caption = caption.collapsed(document, node);
        }
        let mut own = Picture(String::new());
        own.shape(*shape, &caption);
        picture.0 += &match verdict(shape.key).filter(|_| shape.form.is_main()) {
            Some(verdict) => marked(&own.0, shape.rect, shape.key, verdict),
            None => format!("<g>{}</g>\n", own.0),
        };
    }
    picture.0 + "</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::tests::{example, key};

    #[test]
    fn names_stay_text_and_long_ones_are_wrapped() {
        let document = example();
        let named = |name: &str| {
            let renamed = document
                .set(key(&document, "pay"), &[("/name", name.into())])
                .unwrap()
                .document;
            draw(&renamed, &Arrangement::default(), &|_| None)
        };
        assert!(named("<a> & \u{0}b").contains(">&lt;a&gt; &amp;  b</text>"));
        let long = named(&"経費".repeat(30));
        assert!(long.contains(">経費経費経費経費経費経</text>") && long.contains("…</text>"));
    }
}

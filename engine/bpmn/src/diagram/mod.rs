//! A file's diagrams in BPMN's notation, as SVG.
//!
//! Colours come from the CSS variables `--ink`, `--slate`, `--surface`, `--sunken` and `--canvas`, where a page sets them.

mod edges;
pub(crate) mod geometry;
mod glyphs;
pub(crate) mod interchange;
mod pen;
mod shapes;
mod text;
mod words;

use std::collections::HashMap;

use tabane_xml::{Element, escape};

pub use self::geometry::{Point, Rect, halfway};
use self::interchange::{Placed, ends, number, parts, placed, planes};
use self::pen::Pen;
pub(crate) use self::shapes::HEADER;
pub use self::words::{name_of, type_of};
pub(crate) use self::words::{trigger_of, type_in_words};
use crate::{Bpmn, File};

/// The style sheet for figures inside an element of the class `bpmn`.
pub const STYLE: &str = include_str!("style.css");

const MARGIN: f64 = 20.0;

/// One diagram.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    pub name: String,
    /// The id of the process, collaboration or sub-process that it shows.
    pub subject: String,
    /// From the back to the front.
    pub figures: Vec<Figure>,
    /// All that is drawn, labels included.
    pub bounds: Rect,
}

/// An element as it is drawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub id: String,
    pub rect: Rect,
    /// Empty for a shape.
    pub points: Vec<Point>,
    /// The ids of what an edge leads from, and to.
    pub ends: [String; 2],
    /// Other shapes lie inside it.
    pub is_frame: bool,
    /// It is a pool or a lane.
    pub is_band: bool,
    pub svg: String,
}

/// Draws each diagram of a file.
pub fn draw(file: &File) -> Vec<Drawing> {
    planes(file).map(|plane| drawing(file, plane)).collect()
}

fn drawing<'a>(file: &File<'a>, plane: Element<'a>) -> Drawing {
    let diagram = plane.parent().unwrap_or(plane);
    let styles = parts(diagram, "BPMNLabelStyle");
    let fonts: HashMap<_, _> = styles
        .filter_map(|it| Some((it.id(), parts(it, "Font").next()?)))
        .collect();
    let mut placed = placed(file, plane);
    placed.sort_by_cached_key(depth);
    let mut covered = Vec::new();
    let mut figure = |it: &Placed<'a>| {
        let style = parts(it.source, "BPMNLabel").find_map(|label| label.value("labelStyle"));
        let font = style.and_then(|style| fonts.get(style).copied());
        let mut pen = Pen {
            svg: String::new(),
            font_size: font
                .and_then(|it| number(it, "size"))
                .filter(|size| (6.0..=72.0).contains(size))
                .unwrap_or(12.0),
            is_bold: font.and_then(|it| it.flag("isBold")) == Some(true),
            label: None,
        };
        match it.is_edge() {
            true => edges::draw(&mut pen, file, it),
            false => shapes::draw(&mut pen, file, it),
        }
        covered.extend(
            [it.rect]
                .into_iter()
                .chain(pen.label)
                .flat_map(Rect::corners),
        );
        Figure {
            id: it.element.id().into(),
            rect: it.rect,
            points: it.points.clone(),
            ends: ends(file, it.element).map(|end| end.map_or("", Bpmn::id).into()),
            is_frame: it.is_frame(),
            is_band: it.is_band(),
            svg: match tint(it.source) {
                Some(colour) => format!("<g style=\"--tint:#{colour:06x}\">{}</g>", pen.svg),
                None => pen.svg,
            },
        }
    };
    let figures = placed.iter().map(&mut figure).collect();
    let subject = file.follow(plane, "bpmnElement");
    let names = [
        subject.filter(|it| it.is_sub_process()),
        Some(diagram),
        subject,
    ];
    let name = names.into_iter().flatten().find_map(|it| it.value("name"));
    let subject = subject.map_or("", Bpmn::id);
    Drawing {
        name: name.unwrap_or(subject).into(),
        subject: subject.into(),
        figures,
        bounds: Rect::around(covered),
    }
}

/// Frames lie behind what they hold, and events in front of the activities that they are attached to.
fn depth(placed: &Placed) -> (u8, i64) {
    let layer = match placed.element.kind() {
        _ if placed.is_edge() => 3,
        "participant" if placed.source.value("participantBandKind").is_some() => 5,
        "participant" => 0,
        "lane" => 1,
        "boundaryEvent" => 5,
        _ if placed.is_frame() => 2,
        _ => 4,
    };
    (
        layer,
        if layer < 3 {
            -placed.rect.area() as i64
        } else {
            0
        },
    )
}

/// The colour that a modelling tool has filled a shape with. Greys are left to the theme.
fn tint(shape: Element) -> Option<u32> {
    let given = shape
        .attributes()
        .find(|it| matches!(it.name, "background-color" | "fill"))?;
    let digits = given.value.strip_prefix('#').filter(|it| it.len() == 6)?;
    let colour = u32::from_str_radix(digits, 16).ok()?;
    let [_, red, green, blue] = colour.to_be_bytes();
    (red != green || green != blue).then_some(colour)
}

impl Drawing {
    pub fn figure(&self, id: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.id == id)
    }

    /// A picture that stands alone.
    pub fn to_svg(&self) -> String {
        let frame = self.bounds.grown(MARGIN);
        let ([x, y], [width, height]) = (frame.at.map(f64::floor), frame.size.map(f64::ceil));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"bpmn\" role=\"img\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{x} {y} {width} {height}\" style=\"background:var(--canvas,#fff)\">\n<title>{}</title>\n<style>{STYLE}</style>\n",
            escape(self.name.as_str())
        );
        for figure in &self.figures {
            svg += &format!(
                "<g data-element=\"{}\">{}</g>\n",
                escape(figure.id.as_str()),
                figure.svg
            );
        }
        svg + "</svg>\n"
    }
}

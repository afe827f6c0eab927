//! Writing SVG. Only `lines` takes text from the file, and it escapes that.

use std::fmt::Write;

use tabane_xml::escape;

use super::geometry::{Point, Rect, tidy};
use super::glyphs::Glyph;
use super::text::{widest_word, width, wrap};

const LEADING: f64 = 1.2;
const SMALLEST_FONT: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Centre,
    /// At the top, on the left.
    Corner,
    /// Halfway down, on the left.
    Left,
    Top,
    /// Centred, and read from the bottom up.
    Upright,
}

pub struct Pen {
    pub svg: String,
    pub font_size: f64,
    pub is_bold: bool,
    /// What the text outside the shape covers.
    pub label: Option<Rect>,
}

impl Pen {
    fn tag(&mut self, name: &str, class: &str, numbers: &[(&str, f64)]) {
        _ = write!(self.svg, "<{name} class=\"{class}\"");
        for (attribute, number) in numbers {
            _ = write!(self.svg, " {attribute}=\"{}\"", tidy(*number));
        }
        self.svg += "/>";
    }

    pub fn rect(&mut self, class: &str, rect: Rect, radius: f64) {
        let ([x, y], [width, height]) = (rect.at, rect.size);
        self.tag(
            "rect",
            class,
            &[
                ("x", x),
                ("y", y),
                ("width", width),
                ("height", height),
                ("rx", radius),
            ],
        );
    }

    pub fn circle(&mut self, class: &str, [x, y]: Point, radius: f64) {
        self.tag(
            "circle",
            class,
            &[("cx", x), ("cy", y), ("r", radius.max(0.0))],
        );
    }

    /// A path of commands such as `M`, each with its numbers.
    pub fn path(&mut self, class: &str, commands: &[(char, &[f64])]) {
        _ = write!(self.svg, "<path class=\"{class}\" d=\"");
        for (command, numbers) in commands {
            self.svg.push(*command);
            for number in *numbers {
                _ = write!(self.svg, "{} ", tidy(*number));
            }
        }
        self.svg += "\"/>";
    }

    pub fn line(&mut self, class: &str, points: &[Point]) {
        self.path(class, &[('M', points.as_flattened())]);
    }

    pub fn polygon(&mut self, class: &str, points: &[Point]) {
        self.path(class, &[('M', points.as_flattened()), ('z', &[])]);
    }

    pub fn glyph(&mut self, glyph: Glyph, at: Point, scale: f64, is_solid: bool) {
        let ([x, y], scale) = (at.map(tidy), tidy(scale));
        let class = if is_solid { "glyph solid" } else { "glyph" };
        _ = write!(
            self.svg,
            "<g class=\"{class}\" transform=\"translate({x} {y}) scale({scale})\">"
        );
        for (class, path) in [("fill", glyph.0), ("over", glyph.1)] {
            if !path.is_empty() {
                _ = write!(self.svg, "<path class=\"{class}\" d=\"{path}\"/>");
            }
        }
        self.svg += "</g>";
    }

    fn em(&self, size: f64) -> f64 {
        size * if self.is_bold { 1.08 } else { 1.0 }
    }

    /// Text inside a shape. If it does not fit it gets smaller, and at last is cut short.
    pub fn text(&mut self, text: &str, within: Rect, align: Align) {
        let [across, down] = match align {
            Align::Upright => [within.size[1], within.size[0]],
            _ => within.size,
        };
        let (mut size, word) = (self.font_size, widest_word(text));
        let most_lines = |size: f64| ((down / (size * LEADING) + 0.1) as usize).max(1);
        let mut lines = wrap(text, across / self.em(size));
        while size > SMALLEST_FONT
            && (lines.len() > most_lines(size) || word * self.em(size) > across)
        {
            size -= 1.0;
            lines = wrap(text, across / self.em(size));
        }
        if lines.len() > most_lines(size) {
            lines.truncate(most_lines(size));
            lines.last_mut().into_iter().for_each(|line| line.push('…'));
        }
        let ([x, y], half) = (within.centre(), lines.len() as f64 * size * LEADING / 2.0);
        let top = match align {
            Align::Corner => within.at,
            Align::Left => [within.at[0], y - half],
            Align::Top => [x, within.at[1]],
            Align::Centre => [x, y - half],
            Align::Upright => [x - half, y],
        };
        self.lines(&lines, top, size, align, "");
    }

    /// Text beside a shape or an edge, which takes the room that it needs. `place` gets its size.
    pub fn label(&mut self, text: &str, room: f64, place: &dyn Fn(Point) -> Rect) {
        let (size, em) = (self.font_size, self.em(self.font_size));
        let lines = wrap(text, (room / em).max(widest_word(text).min(20.0)));
        let widest = lines.iter().map(|line| width(line)).fold(0.0, f64::max);
        let rect = place([widest * em, lines.len() as f64 * size * LEADING]);
        self.lines(
            &lines,
            [rect.centre()[0], rect.at[1]],
            size,
            Align::Top,
            "outside",
        );
        self.label = (!lines.is_empty()).then_some(rect);
    }

    fn lines(&mut self, lines: &[String], top: Point, size: f64, align: Align, class: &str) {
        if lines.is_empty() {
            return;
        }
        let [x, y] = top.map(tidy);
        let turn = if align == Align::Upright {
            " rotate(-90)"
        } else {
            ""
        };
        let anchor = if matches!(align, Align::Corner | Align::Left) {
            "start"
        } else {
            "middle"
        };
        let weight = if self.is_bold {
            " font-weight=\"bold\""
        } else {
            ""
        };
        _ = write!(
            self.svg,
            "<text class=\"{class}\" transform=\"translate({x} {y}){turn}\" font-size=\"{size}\" text-anchor=\"{anchor}\"{weight}>"
        );
        for (index, line) in lines.iter().enumerate() {
            let baseline = tidy(size * (index as f64 * LEADING + 0.95));
            _ = write!(
                self.svg,
                "<tspan x=\"0\" y=\"{baseline}\">{}</tspan>",
                escape(line.as_str())
            );
        }
        self.svg += "</text>";
    }
}

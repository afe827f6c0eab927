//! Points and rectangles, in the units of a diagram. Index 0 is across and 1 is down.

pub type Point = [f64; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub at: Point,
    pub size: Point,
}

pub fn shifted(point: Point, by: Point) -> Point {
    [point[0] + by[0], point[1] + by[1]]
}

/// The way from one point to another.
pub fn between(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

pub fn distance(from: Point, to: Point) -> f64 {
    let [x, y] = between(from, to);
    (x * x + y * y).sqrt()
}

/// The point halfway along a line, and whether the line is more upright than level there.
pub fn halfway(points: &[Point]) -> (Point, bool) {
    let lengths = points.windows(2).map(|it| distance(it[0], it[1]));
    let mut left = lengths.sum::<f64>() / 2.0;
    for pair in points.windows(2) {
        let (way, length) = (between(pair[0], pair[1]), distance(pair[0], pair[1]));
        if left <= length && length > 0.0 {
            let part = way.map(|it| it * left / length);
            return (shifted(pair[0], part), way[1].abs() > way[0].abs());
        }
        left -= length;
    }
    (points.first().copied().unwrap_or_default(), false)
}

/// A number as it is written, without the noise of binary fractions.
pub fn tidy(number: f64) -> f64 {
    (number * 100.0).round() / 100.0 + 0.0
}

impl Rect {
    pub fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self {
            at: [x, y],
            size: [width, height],
        }
    }

    pub fn centred(centre: Point, size: Point) -> Self {
        Self {
            at: shifted(centre, size.map(|it| -it / 2.0)),
            size,
        }
    }

    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let spans = points.into_iter().map(|point| (point, point));
        let (at, end) = spans
            .reduce(|(low, high), (point, _)| {
                (
                    [0, 1].map(|axis| low[axis].min(point[axis])),
                    [0, 1].map(|axis| high[axis].max(point[axis])),
                )
            })
            .unwrap_or_default();
        Self {
            at,
            size: between(at, end),
        }
    }

    pub fn end(self) -> Point {
        shifted(self.at, self.size)
    }

    pub fn corners(self) -> [Point; 2] {
        [self.at, self.end()]
    }

    pub fn centre(self) -> Point {
        shifted(self.at, self.size.map(|it| it / 2.0))
    }

    pub fn area(self) -> f64 {
        self.size[0] * self.size[1]
    }

    pub fn moved(self, by: Point) -> Self {
        Self {
            at: shifted(self.at, by),
            ..self
        }
    }

    pub fn grown(self, by: f64) -> Self {
        Self::centred(self.centre(), self.size.map(|it| (it + 2.0 * by).max(0.0)))
    }

    pub fn holds(self, point: Point) -> bool {
        (0..2).all(|axis| self.at[axis] <= point[axis] && point[axis] < self.end()[axis])
    }

    pub fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.at[axis] < other.end()[axis] && other.at[axis] < self.end()[axis])
    }

    /// The point of the outline that is nearest to another.
    pub fn nearest_on_outline(self, point: Point) -> Point {
        let inside = [0, 1].map(|axis| point[axis].max(self.at[axis]).min(self.end()[axis]));
        let sides = self
            .corners()
            .into_iter()
            .flat_map(|corner| [[inside[0], corner[1]], [corner[0], inside[1]]]);
        let nearest = sides.min_by(|a, b| distance(*a, point).total_cmp(&distance(*b, point)));
        nearest.unwrap_or(inside)
    }
}

//! Rectangles and lines, in the units of a diagram.

pub type Point = (i64, i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

impl Rect {
    pub fn new((x, y): Point, (width, height): Point) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    pub fn around((x, y): Point, (width, height): Point) -> Self {
        Self::new((x - width / 2, y - height / 2), (width, height))
    }

    pub fn size(self) -> Point {
        (self.width, self.height)
    }

    pub fn right(self) -> i64 {
        self.x + self.width
    }

    pub fn bottom(self) -> i64 {
        self.y + self.height
    }

    pub fn centre(self) -> Point {
        (self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn moved(self, (x, y): Point) -> Self {
        Self::new((self.x + x, self.y + y), self.size())
    }

    pub fn grown(self, margin: i64) -> Self {
        let size = (self.width + 2 * margin, self.height + 2 * margin);
        Self::new((self.x - margin, self.y - margin), size)
    }

    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let right = self.right().max(other.right());
        Self::new((x, y), (right - x, self.bottom().max(other.bottom()) - y))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    pub fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }
}

/// An orthogonal line without the points at which it does not turn.
pub fn corners(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut line: Vec<Point> = Vec::new();
    for point in points {
        if let [.., a, b] = line[..]
            && ((a.0 == b.0 && b.0 == point.0) || (a.1 == b.1 && b.1 == point.1))
        {
            line.pop();
        }
        if line.last() != Some(&point) {
            line.push(point);
        }
    }
    line
}

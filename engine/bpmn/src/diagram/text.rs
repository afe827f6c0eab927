//! Breaking labels into lines. Diagrams are made for Arial, so its widths serve without a font at hand.

/// The widths of the characters from the space to the tilde, in hundredths of the font's size.
const WIDTHS: [u8; 95] = [
    28, 28, 36, 56, 56, 89, 67, 19, 33, 33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56,
    56, 56, 28, 28, 58, 58, 58, 56, 102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72,
    78, 67, 78, 72, 67, 61, 72, 67, 94, 67, 67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28,
    56, 56, 22, 22, 50, 22, 83, 56, 56, 56, 56, 33, 50, 28, 56, 50, 72, 50, 50, 50, 33, 26, 33, 58,
];

const NEVER_FIRST: &str =
    "、。，．・：；？！ー～）」』】〕〉》｝］ぁぃぅぇぉっゃゅょァィゥェォッャュョ々,.:;?!)]";
const NEVER_LAST: &str = "（「『【〔〈《｛［([";

fn is_wide(character: char) -> bool {
    character >= '\u{2e80}' && !('\u{ff61}'..='\u{ff9f}').contains(&character)
}

/// In multiples of the font's size.
pub fn width(text: &str) -> f64 {
    let of = |character: char| match WIDTHS.get((character as usize).wrapping_sub(32)) {
        Some(&width) => u32::from(width),
        None if is_wide(character) => 100,
        None if character.is_uppercase() => 72,
        None => 57,
    };
    text.chars().map(|it| f64::from(of(it))).sum::<f64>() / 100.0
}

/// The pieces between which a line may break. Each keeps the space after it.
fn pieces(line: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut last) = (Vec::new(), 0, '(');
    for (at, next) in line.char_indices() {
        let may_break = matches!(last, ' ' | '-' | '/') || is_wide(last) || is_wide(next);
        if may_break && next != ' ' && !NEVER_FIRST.contains(next) && !NEVER_LAST.contains(last) {
            pieces.push(&line[start..at]);
            start = at;
        }
        last = next;
    }
    pieces.push(&line[start..]);
    pieces
}

/// The least room in which no word has to be cut.
pub fn widest_word(text: &str) -> f64 {
    let words = text.lines().flat_map(pieces);
    words.map(|word| width(word.trim_end())).fold(0.0, f64::max)
}

/// `room` is in multiples of the font's size.
pub fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.split(['\n', '\r']).filter(|it| !it.trim().is_empty()) {
        let paragraph = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut line, mut used) = (String::new(), 0.0);
        for word in pieces(&paragraph) {
            let is_too_long = width(word.trim_end()) > room + 0.001;
            for piece in word.split_inclusive(|_| is_too_long) {
                if used + width(piece.trim_end()) > room + 0.001 && !line.is_empty() && piece != " "
                {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                    used = 0.0;
                }
                line += piece;
                used += width(piece);
            }
        }
        lines.push(line);
    }
    lines
}

//! `format-number()`.

#[derive(Clone, PartialEq)]
pub struct DecimalFormat {
    pub decimal_separator: char,
    pub grouping_separator: char,
    pub minus_sign: char,
    pub percent: char,
    pub per_mille: char,
    pub zero_digit: char,
    pub digit: char,
    pub pattern_separator: char,
    pub infinity: String,
    pub not_a_number: String,
}

impl Default for DecimalFormat {
    fn default() -> Self {
        Self {
            decimal_separator: '.',
            grouping_separator: ',',
            minus_sign: '-',
            percent: '%',
            per_mille: '‰',
            zero_digit: '0',
            digit: '#',
            pattern_separator: ';',
            infinity: "Infinity".into(),
            not_a_number: "NaN".into(),
        }
    }
}

/// The half of a pattern for one sign.
#[derive(Default)]
struct Picture {
    prefix: String,
    suffix: String,
    scale: Option<f64>,
    has_digits: bool,
    has_point: bool,
    whole_zeros: usize,
    fraction_zeros: usize,
    fraction_digits: usize,
    group: Option<usize>,
}

/// Writes ASCII digits from another zero, padded to a width, in groups of a size unless that is 0.
pub fn write_digits(
    text: &mut String,
    digits: &str,
    zero: char,
    width: usize,
    (separator, size): (&str, usize),
) {
    let length = digits.len().max(width);
    let padding = std::iter::repeat_n(b'0', length - digits.len());
    for (index, digit) in padding.chain(digits.bytes()).enumerate() {
        if index > 0 && (length - index).is_multiple_of(size) {
            text.push_str(separator);
        }
        text.extend(char::from_u32(u32::from(zero) + u32::from(digit - b'0')));
    }
}

impl DecimalFormat {
    fn picture(&self, pattern: &mut std::str::Chars) -> Result<Picture, &'static str> {
        let (mut it, mut is_quoted) = (Picture::default(), false);
        while let Some(character) = pattern.next() {
            let is_zero = character == self.zero_digit;
            let is_digit = is_zero || character == self.digit;
            let is_point = character == self.decimal_separator;
            if is_quoted || !(is_digit || is_point || character == self.grouping_separator) {
                if character == '\'' && !pattern.as_str().starts_with('\'') {
                    is_quoted = !is_quoted;
                    continue;
                }
                match character {
                    '\'' => _ = pattern.next(),
                    _ if is_quoted => {}
                    _ if character == self.pattern_separator => break,
                    _ if character == self.percent => it.scale = Some(100.0),
                    _ if character == self.per_mille => it.scale = Some(1000.0),
                    _ => {}
                }
                let is_after = it.has_digits || it.has_point;
                (if is_after {
                    &mut it.suffix
                } else {
                    &mut it.prefix
                })
                .push(character);
                continue;
            }
            match (is_digit, it.has_point) {
                _ if !it.suffix.is_empty() => return Err("has text among its digits"),
                (false, true) => return Err("has a separator after its decimal separator"),
                (false, false) if is_point => it.has_point = true,
                (false, false) => it.group = Some(0),
                (true, false) if !is_zero && it.whole_zeros > 0 => {
                    return Err("has an optional digit after a zero");
                }
                (true, false) => {
                    it.whole_zeros += usize::from(is_zero);
                    it.group = it.group.map(|size| size + 1);
                }
                (true, true) if is_zero && it.fraction_zeros < it.fraction_digits => {
                    return Err("has a zero after an optional decimal");
                }
                (true, true) => {
                    it.fraction_zeros += usize::from(is_zero);
                    it.fraction_digits += 1;
                }
            }
            it.has_digits |= is_digit;
        }
        it.has_digits.then_some(it).ok_or("has no digit")
    }

    pub fn format(&self, number: f64, pattern: &str) -> Result<String, String> {
        let wrong = |why: &str| format!("the number format `{pattern:.40}` {why}");
        let rest = &mut pattern.chars();
        let picture = self.picture(rest).map_err(wrong)?;
        let negative = match rest.as_str() {
            "" => None,
            _ => Some(self.picture(rest).map_err(wrong)?),
        };
        if !rest.as_str().is_empty() {
            return Err(wrong("has more than two parts"));
        }
        let (mut text, suffix) = match &negative {
            _ if number.is_nan() => return Ok(self.not_a_number.clone()),
            _ if number >= 0.0 => (picture.prefix.clone(), &picture.suffix),
            Some(it) if (&it.prefix, &it.suffix) != (&picture.prefix, &picture.suffix) => {
                (it.prefix.clone(), &it.suffix)
            }
            _ => (
                format!("{}{}", self.minus_sign, picture.prefix),
                &picture.suffix,
            ),
        };
        match number.abs() * picture.scale.unwrap_or(1.0) {
            f64::INFINITY => text += &self.infinity,
            size => self.write_size(&mut text, size, &picture),
        }
        Ok(text + suffix)
    }

    fn write_size(&self, text: &mut String, size: f64, picture: &Picture) {
        let mut digits = size.to_string();
        if digits
            .split_once('.')
            .is_some_and(|it| it.1.len() > picture.fraction_digits)
        {
            digits = format!("{size:.*}", picture.fraction_digits);
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let fraction = fraction.trim_end_matches('0');
        // Only a pattern such as `#.00` leaves out a lone zero.
        let width = picture
            .whole_zeros
            .max(usize::from(picture.fraction_zeros == 0));
        let grouping = (
            &*self.grouping_separator.to_string(),
            picture.group.unwrap_or(0),
        );
        write_digits(
            text,
            whole.trim_start_matches('0'),
            self.zero_digit,
            width,
            grouping,
        );
        let padding = picture.fraction_zeros.saturating_sub(fraction.len());
        if fraction.len() + padding > 0 || picture.has_point && picture.fraction_digits == 0 {
            text.push(self.decimal_separator);
            write_digits(text, fraction, self.zero_digit, 0, ("", 0));
            text.extend(std::iter::repeat_n(self.zero_digit, padding));
        }
    }
}

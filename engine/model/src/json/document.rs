//! A JSON text as a flat list of its keys and values, each of which knows its place.

use std::borrow::Cow;
use std::collections::{BinaryHeap, HashMap};

use foldhash::fast::RandomState;

use super::syntax::{self, Tokens};
use super::{Read, Reader, encoding};
use crate::diagnostic::push_key;
use crate::{Definition, Diagnostic, Position};

/// A key or a value, numbered in the order of the text. A key's value has the next number.
pub type TokenId = usize;

struct Token {
    start: u32,
    end: u32,
    /// The first token that is not inside this one.
    next: u32,
    /// The list or object around this one.
    container: u32,
    /// How many commas of the container come before.
    index: u32,
}

pub struct Document<'t> {
    text: Cow<'t, str>,
    tokens: Vec<Token>,
}

impl<'t> Document<'t> {
    pub fn parse(bytes: &'t [u8]) -> Result<Self, Vec<Diagnostic>> {
        let text = encoding::decode(bytes)?;
        syntax::check(&text)?;
        let mut tokens: Vec<Token> = Vec::new();
        // The lists and objects that are open, each with the commas in it so far.
        let mut open: Vec<(u32, u32)> = Vec::new();
        for range in Tokens::new(&text) {
            let count = tokens.len() as u32;
            match text.as_bytes()[range.start] {
                b':' => {}
                b',' => open
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, commas)| *commas += 1),
                b'}' | b']' => {
                    if let Some((container, _)) = open.pop() {
                        tokens[container as usize].next = count;
                    }
                }
                first => {
                    let (container, index) = open.last().copied().unwrap_or_default();
                    if matches!(first, b'{' | b'[') {
                        open.push((count, 0));
                    }
                    tokens.push(Token {
                        start: range.start as u32,
                        end: range.end as u32,
                        next: count + 1,
                        container,
                        index,
                    });
                }
            }
        }
        Ok(Self { text, tokens })
    }

    pub fn definition(&self) -> Result<Definition, Vec<Diagnostic>> {
        let mut reader = Reader::new(self);
        let definition = Definition::read(&mut reader, Some(0));
        let (mut diagnostics, places) = reader.finish();
        if diagnostics.is_empty() {
            return Ok(definition);
        }
        self.set_positions(&mut diagnostics, &places);
        Err(diagnostics)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first key that its object has had before.
    pub fn repeated_key(&self) -> Option<TokenId> {
        let mut objects = (0..self.tokens.len()).filter(|&token| self.raw(token) == "{");
        objects.find_map(|object| {
            let mut seen = HashMap::<_, _, RandomState>::default();
            self.members(object)
                .find(|&key| seen.insert(self.key(key), key).is_some())
        })
    }

    /// The token as it is written. Of a list or an object, that is the opening bracket.
    pub fn raw(&self, token: TokenId) -> &str {
        let Token { start, end, .. } = self.tokens[token];
        &self.text[start as usize..end as usize]
    }

    /// The text of a string, unless it is something else or escapes half a surrogate pair.
    pub fn string(&self, token: TokenId) -> Option<Cow<'_, str>> {
        let raw = self.raw(token);
        let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
        match inner.as_bytes().contains(&b'\\') {
            true => serde_json::from_str(raw).ok().map(Cow::Owned),
            false => Some(inner.into()),
        }
    }

    pub fn key(&self, token: TokenId) -> Cow<'_, str> {
        self.string(token).unwrap_or_else(|| self.raw(token).into())
    }

    /// The items of a list, or the keys of an object.
    pub fn members(&self, container: TokenId) -> impl Iterator<Item = TokenId> {
        let end = self.end(container);
        let to_value = usize::from(self.raw(container) == "{");
        let within = move |token: TokenId| (token < end).then_some(token);
        std::iter::successors(within(container + 1), move |member| {
            within(self.end(member + to_value))
        })
    }

    /// The value of an object's property.
    pub fn property(&self, object: TokenId, name: &str) -> Option<TokenId> {
        Some(self.members(object).find(|&key| self.key(key) == name)? + 1)
    }

    fn end(&self, token: TokenId) -> TokenId {
        self.tokens[token].next as usize
    }

    /// The JSON pointer to a value, or to the value of a key.
    pub fn pointer(&self, token: TokenId) -> String {
        if token == 0 {
            return String::new();
        }
        let mut pointer = self.pointer(self.tokens[token].container as usize);
        push_key(&mut pointer, &self.step(token));
        pointer
    }

    /// What a pointer calls a member of a list or an object.
    fn step(&self, token: TokenId) -> Cow<'_, str> {
        let Token {
            container,
            index,
            end,
            ..
        } = self.tokens[token];
        let is_key = self.text[end as usize..]
            .trim_ascii_start()
            .starts_with(':');
        match self.raw(container as usize) {
            "[" => index.to_string().into(),
            _ => self.key(if is_key { token } else { token - 1 }),
        }
    }

    /// Gives each diagnostic the position that its pointer leads to, and sorts them by it.
    pub fn locate(&self, diagnostics: &mut Vec<Diagnostic>) {
        let mut contents = HashMap::<_, HashMap<_, _, RandomState>, RandomState>::default();
        let mut resolve = |pointer: &str| {
            let mut token = 0;
            for step in pointer.split('/').skip(1) {
                let members = contents.entry(token).or_insert_with(|| {
                    self.members(token)
                        .map(|member| (self.step(member), member))
                        .collect()
                });
                let Some(member) = members.get(&*step.replace("~1", "/").replace("~0", "~")) else {
                    break;
                };
                token = member + usize::from(self.raw(token) == "{");
            }
            token
        };
        let places: Vec<TokenId> = diagnostics.iter().map(|it| resolve(&it.pointer)).collect();
        self.set_positions(diagnostics, &places);
    }

    /// Diagnostics past the end of `places` go last.
    fn set_positions(&self, diagnostics: &mut Vec<Diagnostic>, places: &[TokenId]) {
        let offset_of = |(index, diagnostic): (usize, &Diagnostic)| match places.get(index) {
            Some(&token) => (self.offset(token, diagnostic), index),
            None => (self.text.len(), index),
        };
        // A heap sorts with a fraction of the code of the slice methods, which counts in wasm.
        let order: BinaryHeap<_> = diagnostics.iter().enumerate().map(offset_of).collect();
        let (mut position, mut passed) = (Position::START, 0);
        let mut sorted = Vec::new();
        for (offset, index) in order.into_sorted_vec() {
            position = position.after(&self.text[passed..offset]);
            passed = offset;
            sorted.push(Diagnostic {
                position: Some(position),
                ..diagnostics[index].clone()
            });
        }
        *diagnostics = sorted;
    }

    /// Where the token starts, or the span within it if no escape comes before that.
    fn offset(&self, token: TokenId, diagnostic: &Diagnostic) -> usize {
        let span = diagnostic.span.as_ref();
        let before = span.and_then(|span| self.raw(token).get(..span.start + 1));
        let within = before
            .filter(|before| !before.contains('\\'))
            .map_or(0, str::len);
        self.tokens[token].start as usize + within
    }
}

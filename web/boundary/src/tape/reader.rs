//! Values from JavaScript. Each is a tag byte, then a number, or a length and what it counts.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Error, Result};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
/// A safe integer, as a float.
const INTEGER: u8 = 3;
const BIG_INTEGER: u8 = 4;
const FLOAT: u8 = 5;
const TEXT: u8 = 6;
const BYTES: u8 = 7;
const LIST: u8 = 8;
const OBJECT: u8 = 9;

pub struct Reader<'de>(&'de [u8]);

#[cold]
fn damaged() -> Error {
    Error::new(&"the arguments are damaged")
}

impl<'de> Reader<'de> {
    pub fn new(tape: &'de [u8]) -> Self {
        Self(tape)
    }

    pub fn read<T: Deserialize<'de>>(&mut self) -> Result<T> {
        T::deserialize(self)
    }

    /// Values that are left off at the end are null.
    fn tag(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(NULL)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        self.0 = rest;
        Ok(*taken)
    }

    fn length(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.take()?) as usize)
    }

    fn bytes(&mut self) -> Result<&'de [u8]> {
        let length = self.length()?;
        self.0.split_off(..length).ok_or_else(damaged)
    }

    fn text(&mut self) -> Result<&'de str> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged())
    }

    #[inline(never)]
    fn token(&mut self) -> Result<Token<'de>> {
        Ok(match self.tag() {
            NULL => Token::Null,
            FALSE => Token::Bool(false),
            TRUE => Token::Bool(true),
            INTEGER => Token::Integer(f64::from_le_bytes(self.take()?) as i64),
            BIG_INTEGER => Token::Integer(i64::from_le_bytes(self.take()?)),
            FLOAT => Token::Float(f64::from_le_bytes(self.take()?)),
            TEXT => Token::Text(self.text()?),
            BYTES => Token::Bytes(self.bytes()?),
            LIST => Token::List(self.length()?),
            OBJECT => Token::Object(self.length()?),
            _ => return Err(damaged()),
        })
    }

    /// Reads a value that must have this tag. Unlike `deserialize_any`, it exists once for all visitors.
    #[inline(never)]
    fn expect(&mut self, tag: u8, expected: &dyn serde::de::Expected) -> Result {
        use serde::de::Unexpected;
        if self.0.first() == Some(&tag) {
            self.tag();
            return Ok(());
        }
        let found = match self.token()? {
            Token::Null => Unexpected::Unit,
            Token::Bool(value) => Unexpected::Bool(value),
            Token::Integer(_) | Token::Float(_) => Unexpected::Signed(0),
            Token::Text(text) => Unexpected::Str(text),
            Token::Bytes(bytes) => Unexpected::Bytes(bytes),
            Token::List(_) => Unexpected::Seq,
            Token::Object(_) => Unexpected::Map,
        };
        Err(serde::de::Error::invalid_type(found, expected))
    }

    #[inline(never)]
    fn open(&mut self, tag: u8, expected: &str) -> Result<Items<'_, 'de>> {
        self.expect(tag, &expected)?;
        let length = self.length()?;
        Ok(self.items(length))
    }

    #[inline(never)]
    fn string(&mut self) -> Result<&'de str> {
        self.expect(TEXT, &"a string")?;
        self.text()
    }

    fn items(&mut self, length: usize) -> Items<'_, 'de> {
        Items {
            reader: self,
            length,
            taken: 0,
            key: "",
        }
    }
}

enum Token<'de> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(&'de str),
    Bytes(&'de [u8]),
    List(usize),
    Object(usize),
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.token()? {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Integer(number) => visitor.visit_i64(number),
            Token::Float(number) => visitor.visit_f64(number),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::List(length) => visitor.visit_seq(self.items(length)),
            Token::Object(length) => visitor.visit_map(self.items(length)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if matches!(self.0.first(), None | Some(&NULL)) {
            self.tag();
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.string()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.open(LIST, "an array")?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.open(OBJECT, "an object")?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    /// Requests have only enums without data.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.string()?))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier ignored_any
    }
}

struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    length: usize,
    taken: usize,
    key: &'de str,
}

impl<'de> Items<'_, 'de> {
    #[inline(never)]
    fn next_name(&mut self) -> Result<Option<&'de str>> {
        if self.taken == self.length {
            return Ok(None);
        }
        self.taken += 1;
        self.key = self.reader.text()?;
        Ok(Some(self.key))
    }

    #[inline(never)]
    fn at_key(&self, error: Error) -> Error {
        error.inside(format_args!(".{}", self.key))
    }

    #[inline(never)]
    fn at_index(&self, error: Error) -> Error {
        error.inside(format_args!("[{}]", self.taken - 1))
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.taken == self.length {
            return Ok(None);
        }
        self.taken += 1;
        let element = seed.deserialize(&mut *self.reader);
        element.map(Some).map_err(|error| self.at_index(error))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.length - self.taken)
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next_name()?
            .map(|name| seed.deserialize(BorrowedStrDeserializer::new(name)))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let value = seed.deserialize(&mut *self.reader);
        value.map_err(|error| self.at_key(error))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.length - self.taken)
    }
}

//! Values for JavaScript, as a program for a stack machine. The low four bits of a word say what to push,
//! or how to combine what has been pushed, and the rest are its operand.

use std::cell::RefCell;
use std::fmt::{Display, Write};

use serde::ser::{self, Impossible};
use serde::{Serialize, Serializer};
use wasm_bindgen::prelude::*;

use super::{Error, Result};

#[wasm_bindgen(raw_module = "../tape/decode.js")]
extern "C" {
    #[wasm_bindgen(js_name = hold)]
    fn hold_text(text: &str);
    #[wasm_bindgen(js_name = holdBytes)]
    fn hold_bytes(bytes: &[u8]);
}

#[derive(Clone, Copy)]
enum Step {
    Null,
    Bool,
    SmallInteger,
    /// The next two words are its bits.
    Float,
    BigInteger,
    /// The string in this slot.
    KnownString,
    /// A string for this slot. The next word is its length, and then each word is a UTF-16 code unit.
    NewString,
    /// The next text or bytes that were handed over apart.
    Held,
    List,
    /// Keys and values alternate.
    Object,
    /// An object with the fields of this shape.
    Struct,
    /// Takes the list of the fields of the next shape.
    NewShape,
}

const SLOTS: usize = 512;
const LONGEST_REMEMBERED: usize = size_of::<[u64; 4]>();
const LONGEST_ON_TAPE: usize = 64;
const SMALL_INTEGERS: std::ops::Range<i64> = 0..1 << 27;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// Room that one large answer needed is given back.
const KEPT_WORDS: usize = 1 << 16;

#[derive(Default)]
pub struct Writer {
    words: Vec<u32>,
    /// The strings that JavaScript remembers, each in the slot of its hash. At first all are empty.
    strings: Vec<Print>,
    /// The fields of the structs that are being written.
    fields: Vec<&'static str>,
    /// The fields of each shape that JavaScript knows.
    shapes: Vec<Box<[&'static str]>>,
    scratch: String,
}

thread_local! {
    static WRITER: RefCell<Writer> = RefCell::new(Writer {
        strings: vec![Print::default(); SLOTS],
        ..Writer::default()
    });
}

/// Anything that can be written, without a copy of the calling code for each type.
pub trait Item {
    fn write(&self, writer: &mut Writer) -> Result;
}

impl<T: Serialize> Item for T {
    fn write(&self, writer: &mut Writer) -> Result {
        self.serialize(writer)
    }
}

/// Writes values, and gives the tape's address and length to `deliver`, which must decode it at once.
pub fn send<T>(write: impl FnOnce(&mut Writer), deliver: impl FnOnce(usize, usize) -> T) -> T {
    WRITER.with_borrow_mut(|writer| {
        write(writer);
        let delivered = deliver(
            writer.words.as_ptr().expose_provenance(),
            writer.words.len(),
        );
        writer.clear();
        delivered
    })
}

/// All the bytes of a short string, in words that may overlap, and its length.
#[derive(Clone, Copy, Default)]
struct Print([u64; 4], usize);

impl Print {
    fn of(text: &[u8]) -> Self {
        let word = |at: usize| {
            text[at..]
                .first_chunk()
                .map_or(0, |&bytes| u64::from_le_bytes(bytes))
        };
        let words = match (
            text.len().checked_sub(8),
            text.first_chunk(),
            text.last_chunk(),
        ) {
            (Some(last), ..) => [word(0), word(last.min(8)), word(last.min(16)), word(last)],
            (None, Some(&first), Some(&last)) => {
                [u32::from_le_bytes(first), 0, 0, u32::from_le_bytes(last)].map(u64::from)
            }
            _ => [
                text.iter()
                    .fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
                0,
                0,
                0,
            ],
        };
        Self(words, text.len())
    }

    /// Only the length and the ends count. Strings that share a slot cost no more than being sent again.
    fn slot(&self) -> usize {
        let ends = (self.0[0].rotate_left(29) ^ self.0[3]).wrapping_add(self.1 as u64);
        (ends.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize
    }

    /// `==` on arrays goes a byte at a time in wasm.
    fn is_same_string(&self, other: &Self) -> bool {
        let difference = (0..4).fold(0, |bits, at| bits | self.0[at] ^ other.0[at]);
        difference == 0 && self.1 == other.1 && self.1 <= LONGEST_REMEMBERED
    }
}

impl Writer {
    /// Writes what [`tabane_runtime::Page`] would.
    pub fn page(&mut self, items: &[Box<dyn Item>], next: &Option<String>) {
        let first_field = self.fields.len();
        items.iter().for_each(|item| self.add(&**item));
        self.step(Step::List, items.len());
        self.add(next);
        self.fields.extend(["items", "next"]);
        self.end_struct(first_field);
    }

    pub fn add(&mut self, item: &dyn Item) {
        // Only a value outside the engine's limits cannot be written, and the engine holds none.
        if let Err(error) = item.write(self) {
            panic!("{error}");
        }
    }

    fn clear(&mut self) {
        self.words.clear();
        self.words.shrink_to(KEPT_WORDS);
    }

    #[inline(never)]
    fn step(&mut self, step: Step, operand: usize) {
        self.words.push((operand as u32) << 4 | step as u32);
    }

    fn wide(&mut self, step: Step, bits: u64) {
        self.words
            .extend([step as u32, bits as u32, (bits >> 32) as u32]);
    }

    #[inline(never)]
    fn integer(&mut self, number: i64) {
        if SMALL_INTEGERS.contains(&number) {
            self.step(Step::SmallInteger, number as usize);
        } else if number.unsigned_abs() <= MAX_SAFE_INTEGER {
            self.wide(Step::Float, (number as f64).to_bits());
        } else {
            self.wide(Step::BigInteger, number.cast_unsigned());
        }
    }

    #[inline(never)]
    fn string(&mut self, text: &str) {
        if text.len() > LONGEST_ON_TAPE {
            hold_text(text);
            return self.step(Step::Held, 0);
        }
        let print = Print::of(text.as_bytes());
        let slot = print.slot();
        if std::mem::replace(&mut self.strings[slot], print).is_same_string(&print) {
            return self.step(Step::KnownString, slot);
        }
        self.step(Step::NewString, slot);
        if text.is_ascii() {
            self.words.push(text.len() as u32);
            self.words.extend(text.bytes().map(u32::from));
        } else {
            self.words.push(text.encode_utf16().count() as u32);
            self.words.extend(text.encode_utf16().map(u32::from));
        }
    }

    #[inline(never)]
    fn display(&mut self, value: &dyn Display) -> Result {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        write!(text, "{value}").map_err(|error| Error::new(&error))?;
        self.string(&text);
        self.scratch = text;
        Ok(())
    }

    #[inline(never)]
    fn field(&mut self, name: &'static str) {
        self.fields.push(name);
    }

    #[inline(never)]
    fn end_struct(&mut self, first_field: usize) {
        let fields = &self.fields[first_field..];
        // There are few shapes, and the names of one struct are always at the same addresses.
        let is_same = |shape: &[&str]| {
            shape.len() == fields.len()
                && (0..fields.len()).all(|at| std::ptr::eq(shape[at], fields[at]))
        };
        let known = self.shapes.iter().position(|shape| is_same(shape));
        let shape = known.unwrap_or_else(|| self.add_shape(first_field));
        self.fields.truncate(first_field);
        self.step(Step::Struct, shape);
    }

    #[cold]
    fn add_shape(&mut self, first_field: usize) -> usize {
        let names: Box<[&str]> = self.fields[first_field..].into();
        names.iter().for_each(|name| self.string(name));
        self.step(Step::List, names.len());
        self.step(Step::NewShape, 0);
        self.shapes.push(names);
        self.shapes.len() - 1
    }
}

/// A list or an object with the count of its items, or a struct with the position of its first field.
pub struct Compound<'a>(&'a mut Writer, usize);

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, number: $type) -> Result {
            self.integer(number.into());
            Ok(())
        }
    )*};
}

fn has_no_form<T>(name: &str) -> Result<T> {
    Err(Error::new(&format_args!("{name} has no JavaScript form")))
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32)
    }

    fn serialize_u64(self, number: u64) -> Result {
        self.serialize_i64(number.try_into().unwrap_or(i64::MAX))
    }

    fn serialize_bool(self, value: bool) -> Result {
        self.step(Step::Bool, value.into());
        Ok(())
    }

    fn serialize_f32(self, number: f32) -> Result {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result {
        self.wide(Step::Float, number.to_bits());
        Ok(())
    }

    fn serialize_char(self, character: char) -> Result {
        self.display(&character)
    }

    fn serialize_str(self, text: &str) -> Result {
        self.string(text);
        Ok(())
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result {
        self.display(&value)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        hold_bytes(bytes);
        self.step(Step::Held, 0);
        Ok(())
    }

    fn serialize_unit(self) -> Result {
        self.step(Step::Null, 0);
        Ok(())
    }

    fn serialize_none(self) -> Result {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, name: &str, _: u32, _: &str, _: &T) -> Result
    where
        T: Serialize + ?Sized,
    {
        has_no_form(name)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>> {
        Ok(Compound(self, 0))
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>> {
        Ok(Compound(self, 0))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>> {
        Ok(Compound(self, 0))
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Compound<'a>> {
        let first_field = self.fields.len();
        Ok(Compound(self, first_field))
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Result<Impossible<(), Error>> {
        has_no_form(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Impossible<(), Error>> {
        has_no_form(name)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Impossible<(), Error>> {
        has_no_form(name)
    }
}

impl Compound<'_> {
    fn add<T: Serialize + ?Sized>(&mut self, item: &T) -> Result {
        self.1 += 1;
        item.serialize(&mut *self.0)
    }

    fn close(self, step: Step) -> Result {
        self.0.step(step, self.1);
        Ok(())
    }
}

macro_rules! lists {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Result {
                self.add(element)
            }

            fn end(self) -> Result {
                self.close(Step::List)
            }
        }
    )*};
}

lists!(SerializeSeq SerializeTuple);

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        self.add(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.add(value)
    }

    fn end(self) -> Result {
        self.close(Step::Object)
    }
}

impl ser::SerializeStruct for Compound<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        self.0.field(name);
        value.serialize(&mut *self.0)
    }

    fn end(self) -> Result {
        self.0.end_struct(self.1);
        Ok(())
    }
}

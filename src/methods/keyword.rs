//! Declares a keyword: its default, range and help. The range turns a value into a checked type.

use super::Value;
use crate::error::{Error, Result};

pub struct Keyword<R> {
    pub name: &'static str,
    pub default: Literal,
    pub range: R,
    pub help: &'static str,
}

/// A default, as a caller would write it. `Auto` leaves the value to the preset, method or data.
#[derive(Clone, Copy)]
pub enum Literal {
    Auto,
    Off,
    Whole(i64),
    Text(&'static str),
}

/// The values that a keyword takes, besides `"auto"`.
pub trait Range {
    type Checked;

    /// Completes "the keyword must be ...".
    fn describe(&self) -> String;

    fn check(&self, name: &str, value: &Value) -> Result<Self::Checked>;
}

/// A keyword as help pages and other interfaces need it.
pub struct Declaration {
    pub name: &'static str,
    pub default: Value,
    pub range: String,
    pub help: &'static str,
}

impl<R: Range> Keyword<R> {
    pub fn check(&self, value: &Value) -> Result<R::Checked> {
        self.range.check(self.name, value)
    }

    pub fn default_value(&self) -> Value {
        match self.default {
            Literal::Auto => "auto".into(),
            Literal::Off => Value::Off,
            Literal::Whole(number) => Value::Whole(number),
            Literal::Text(text) => text.into(),
        }
    }

    pub fn declaration(&self) -> Declaration {
        let Self { name, range, help, .. } = self;
        Declaration { name, default: self.default_value(), range: range.describe(), help }
    }

    /// The same keyword, for a method that takes only a part of its range.
    pub fn narrowed<N>(&self, range: N) -> Keyword<N> {
        Keyword { name: self.name, default: self.default, range, help: self.help }
    }
}

fn refusal(name: &str, range: &impl Range, value: &Value) -> String {
    format!("{name} must be {}, got {value}", range.describe())
}

/// Finite numbers that pass a test, and the words for them. `None` counts as 0.
#[derive(Clone, Copy)]
pub struct Bounds<'a>(pub &'a str, pub &'a dyn Fn(f64) -> bool);

impl Bounds<'static> {
    pub const ABOVE_ONE: Self = Self("above 1", &|x| x > 1.0);
    pub const POSITIVE: Self = Self("above 0", &|x| x > 0.0);
    pub const NON_NEGATIVE: Self = Self("of at least 0", &|x| x >= 0.0);
    pub const BELOW_ONE: Self = Self("of at least 0 and below 1", &|x| (0.0..1.0).contains(&x));
}

impl Range for Bounds<'_> {
    type Checked = f64;

    fn describe(&self) -> String {
        format!("a finite number {}", self.0)
    }

    fn check(&self, name: &str, value: &Value) -> Result<f64> {
        let number = match *value {
            Value::Off => 0.0,
            Value::Whole(number) => number as f64,
            Value::Number(number) => number,
            _ => return Err(Error::Type(refusal(name, self, value))),
        };
        Some(number)
            .filter(|&x| x.is_finite() && self.1(x))
            .ok_or_else(|| Error::Value(refusal(name, self, value)))
    }
}

/// Integers from this one on.
pub struct AtLeast(pub i64);

impl Range for AtLeast {
    type Checked = u64;

    fn describe(&self) -> String {
        format!("an integer of at least {}", self.0)
    }

    fn check(&self, name: &str, value: &Value) -> Result<u64> {
        match *value {
            Value::Whole(number) if number >= self.0 => Ok(number as u64),
            Value::Whole(_) => Err(Error::Value(refusal(name, self, value))),
            _ => Err(Error::Type(refusal(name, self, value))),
        }
    }
}

/// Named choices, and words for any other values, which the keyword's reader handles first.
pub struct Choices<'a, T>(pub &'a [(&'a str, T)], pub &'a str);

impl<T: Clone> Range for Choices<'_, T> {
    type Checked = T;

    fn describe(&self) -> String {
        let words: Vec<_> = self.0.iter().map(|(word, _)| format!("{word:?}")).collect();
        format!("one of {}{}", words.join(", "), self.1)
    }

    fn check(&self, name: &str, value: &Value) -> Result<T> {
        let found =
            self.0.iter().find(|(word, _)| matches!(value, Value::Text(text) if text == word));
        let refusal = || Error::Value(format!("{name} must be {}; got {value}", self.describe()));
        found.map(|(_, choice)| choice.clone()).ok_or_else(refusal)
    }
}

/// Values that can only be checked against the data or the caller's language, described in words.
pub struct Described(pub &'static str);

impl Range for Described {
    type Checked = Value;

    fn describe(&self) -> String {
        self.0.into()
    }

    fn check(&self, _: &str, value: &Value) -> Result<Value> {
        Ok(value.clone())
    }
}

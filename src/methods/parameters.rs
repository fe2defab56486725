//! A call's keywords. Whoever needs one takes it from here, checked, so none is copied through
//! layers; what nobody takes is an error, and what was used is reported back.

use std::fmt;

use ndarray::Array2;

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Off,
    Whole(i64),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Table(Array2<f64>),
    /// Anything else, as the caller's language prints it.
    Other(String),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Off => write!(f, "None"),
            Self::Whole(number) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Table(table) => write!(f, "an array of shape {:?}", table.dim()),
            Self::Other(printed) => write!(f, "{printed}"),
        }
    }
}

/// The values that a number may take, and the words for them.
#[derive(Clone, Copy)]
pub struct Bounds<'a>(pub &'a str, pub &'a dyn Fn(f64) -> bool);

impl Bounds<'static> {
    pub const ABOVE_ONE: Self = Self("above 1", &|x| x > 1.0);
    pub const POSITIVE: Self = Self("above 0", &|x| x > 0.0);
    pub const NON_NEGATIVE: Self = Self("of at least 0", &|x| x >= 0.0);
    pub const BELOW_ONE: Self = Self("of at least 0 and below 1", &|x| (0.0..1.0).contains(&x));
}

impl Value {
    pub fn is_auto(&self) -> bool {
        matches!(self, Self::Text(text) if text == "auto")
    }

    /// `None` counts as 0.
    pub fn number(&self, name: &str, Bounds(words, allows): Bounds) -> Result<f64> {
        let problem = || format!("{name} must be a finite number {words}, got {self}");
        let number = match *self {
            Self::Off => 0.0,
            Self::Whole(number) => number as f64,
            Self::Number(number) => number,
            _ => return Err(Error::Type(problem())),
        };
        if number.is_finite() && allows(number) { Ok(number) } else { Err(Error::Value(problem())) }
    }

    /// `others` words what else the keyword takes.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)], others: &str) -> Result<T> {
        let found = choices.iter().find(|(word, _)| matches!(self, Self::Text(t) if t == word));
        found.map(|(_, choice)| *choice).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("{word:?}")).collect();
            Error::Value(format!("{name} must be one of {}{others}; got {self}", words.join(", ")))
        })
    }
}

#[derive(Default)]
pub struct Parameters {
    given: Vec<(String, Value)>,
    used: Vec<(&'static str, Value)>,
}

impl<N: Into<String>> FromIterator<(N, Value)> for Parameters {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(given: I) -> Self {
        let given = given.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { given, used: Vec::new() }
    }
}

impl Parameters {
    /// Whether the caller gave `name` a value other than `"auto"` or `None`.
    pub fn is_set(&self, name: &str) -> bool {
        self.given.iter().any(|(given, v)| given == name && !v.is_auto() && *v != Value::Off)
    }

    /// Whether the caller left `name` out, or gave `"auto"`.
    pub fn is_auto(&self, name: &str) -> bool {
        self.given.iter().all(|(given, value)| given != name || value.is_auto())
    }

    /// The caller's value, unless there is none or it is `"auto"`.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        let place = self.given.iter().position(|(given, _)| given == name)?;
        Some(self.given.swap_remove(place).1).filter(|value| !value.is_auto())
    }

    /// Takes `name`, or `default`, and records it as used.
    pub fn value(&mut self, name: &'static str, default: Value) -> &Value {
        let value = self.take(name).unwrap_or(default);
        self.record(name, value);
        &self.used[self.used.len() - 1].1
    }

    pub fn number(&mut self, name: &'static str, default: f64, bounds: Bounds) -> Result<f64> {
        let number = self.take(name).map_or(Ok(default), |value| value.number(name, bounds))?;
        self.record(name, Value::Number(number));
        Ok(number)
    }

    pub fn whole(&mut self, name: &'static str, default: i64, least: i64) -> Result<usize> {
        let value = self.value(name, Value::Whole(default));
        let problem = || format!("{name} must be an integer of at least {least}, got {value}");
        match *value {
            Value::Whole(number) if number >= least => Ok(number as usize),
            Value::Whole(_) => Err(Error::Value(problem())),
            _ => Err(Error::Type(problem())),
        }
    }

    pub fn record(&mut self, name: &'static str, value: Value) {
        self.used.retain(|(used, _)| *used != name);
        self.used.push((name, value));
    }

    pub fn refuse_leftovers(&self, method: &str) -> Result<()> {
        match self.given.iter().find(|(_, value)| !value.is_auto()) {
            None => Ok(()),
            Some((name, value)) => Err(Error::Type(format!(
                "method {method:?} has no parameter {name} (got {value}); \
                 check its spelling, leave it out or choose another method"
            ))),
        }
    }

    pub fn into_used(self) -> Vec<(&'static str, Value)> {
        self.used
    }
}

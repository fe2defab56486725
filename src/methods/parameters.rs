//! A call's keywords. Whoever needs one takes it from here, checked, so none is copied through
//! layers; what nobody takes is an error, and what was used is reported back.

use std::fmt;

use ndarray::Array2;

use super::keyword::{Bounds, Declaration, Keyword, Range};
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

impl Value {
    pub fn is_auto(&self) -> bool {
        matches!(self, Self::Text(text) if text == "auto")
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
        let index = self.given.iter().position(|(given, _)| given == name)?;
        Some(self.given.swap_remove(index).1).filter(|value| !value.is_auto())
    }

    /// Takes the caller's value, or else `automatic`, and records it as used.
    pub fn value<R>(&mut self, keyword: &Keyword<R>, automatic: Value) -> &Value {
        let value = self.take(keyword.name).unwrap_or(automatic);
        self.record(keyword.name, value);
        &self.used[self.used.len() - 1].1
    }

    /// Takes and checks the caller's value, or else the declared default.
    pub fn get<R: Range>(&mut self, keyword: &Keyword<R>) -> Result<R::Checked> {
        keyword.check(self.value(keyword, keyword.default_value()))
    }

    /// Takes and checks the caller's value, if there is one. Nothing is recorded.
    pub fn optional<R: Range>(&mut self, keyword: &Keyword<R>) -> Result<Option<R::Checked>> {
        self.take(keyword.name).map(|value| keyword.check(&value)).transpose()
    }

    pub fn number(&mut self, keyword: &Keyword<Bounds>, automatic: f64) -> Result<f64> {
        let number = self.optional(keyword)?.unwrap_or(automatic);
        self.record(keyword.name, Value::Number(number));
        Ok(number)
    }

    pub fn record(&mut self, name: &'static str, value: Value) {
        self.used.retain(|(used, _)| *used != name);
        self.used.push((name, value));
    }

    /// Another method's keyword may be left at `"auto"`, if it is one of the `declared`.
    pub fn refuse_leftovers(
        &self,
        method: &str,
        declared: impl Fn() -> Vec<Declaration>,
    ) -> Result<()> {
        let is_declared = |name: &str| declared().iter().any(|keyword| keyword.name == name);
        match self.given.iter().find(|(name, value)| !(value.is_auto() && is_declared(name))) {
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

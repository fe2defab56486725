//! Fuzzy c-means (Bezdek 1981): `J = sum u^m D`.

use super::Entry;
use crate::fuzzy::Method;

pub const ENTRY: Entry = Entry::new("fcm", |_, _| Ok(Box::new(Fcm)));

#[derive(Clone)]
pub struct Fcm;

impl Method for Fcm {}

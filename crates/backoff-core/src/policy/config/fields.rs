//! A gate's table of settings.

use core::fmt;
use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;

use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::ConfigError;
use super::value::{Setting, Value, is_same_name};

/// A gate's settings from a file or the environment, read by the rules of [`Config`](crate::Config).
///
/// It is for a gate's `Deserialize`. A key may be spelt like `max-running`, `maxRunning` or
/// `MAX_RUNNING`, and an unknown or repeated one is an error.
#[derive(Debug)]
pub struct Fields(BTreeMap<&'static str, Option<Value>>);

impl Fields {
    /// Reads a table that may have these `keys`, and gives it to `build`.
    ///
    /// # Errors
    /// If it is no table, has another key, or `build` refuses it.
    pub fn read<'de, D: Deserializer<'de>, T>(
        deserializer: D,
        keys: &'static [&'static str],
        build: fn(&Self) -> Result<T, ConfigError>,
    ) -> Result<T, D::Error> {
        build(&deserializer.deserialize_map(Table(keys))?).map_err(de::Error::custom)
    }

    /// The field with this key, if it is there, as `read` makes it.
    ///
    /// # Errors
    /// If it is a list or a table, or `read` refuses it.
    pub fn one<T>(
        &self,
        key: &'static str,
        read: fn(&Setting) -> Result<T, ConfigError>,
    ) -> Result<Option<T>, ConfigError> {
        let value = self.0.get(key).and_then(Option::as_ref);
        value.map(|it| read(&Setting::one(key, it)?)).transpose()
    }

    /// The members of a field that is a list, or text with commas. There are none if it is absent.
    ///
    /// # Errors
    /// If it is a table or an empty list.
    pub fn many(&self, key: &'static str) -> Result<Vec<Setting>, ConfigError> {
        let value = self.0.get(key).and_then(Option::as_ref);
        value.map_or(Ok(Vec::new()), |it| Setting::many(key, it))
    }
}

struct Table(&'static [&'static str]);

impl<'de> Visitor<'de> for Table {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a table of the settings {}", self.0.join(", "))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Fields, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some(given) = table.next_key::<String>()? {
            let key = self.0.iter().find(|key| is_same_name(&given, key));
            let key = *key.ok_or_else(|| de::Error::unknown_field(&given, self.0))?;
            if fields.insert(key, table.next_value()?).is_some() {
                return Err(de::Error::duplicate_field(key));
            }
        }
        Ok(Fields(fields))
    }
}

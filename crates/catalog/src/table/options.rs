//! The `WITH (…)` options of a relation.

use serde::{Deserialize, Serialize};

/// Names and values, already validated. They keep the order in which they were set, since dumps show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options(Vec<(String, String)>);

impl Options {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn get(&self, name: &str) -> Option<&String> {
        self.iter().find(|option| option.0 == name).map(|option| option.1)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    /// Puts the option last, and returns the value that it had.
    pub fn insert(&mut self, name: String, value: String) -> Option<String> {
        let old = self.remove(&name);
        self.0.push((name, value));
        old
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.extract_if(.., |option| option.0 == name).next().map(|option| option.1)
    }
}

impl Extend<(String, String)> for Options {
    fn extend<I: IntoIterator<Item = (String, String)>>(&mut self, options: I) {
        for (name, value) in options {
            self.insert(name, value);
        }
    }
}

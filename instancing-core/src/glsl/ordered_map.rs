//! A hash set and a hash map that keep their insertion order, so that output is deterministic.
//!
//! The table holds indices, so all maps with one key type share its code. Each further `HashMap` or
//! `BTreeMap` type would add thousands of lines of LLVM IR to the user's build.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::ops::Deref;
use std::path::PathBuf;

/// An owned key, which is looked up by its borrowed form.
pub(crate) trait Key:
    Clone + Eq + Hash + Deref<Target: Eq + Hash> + Borrow<<Self as Deref>::Target>
{
}

impl Key for String {}
impl Key for PathBuf {}

#[derive(Clone, Default)]
pub(crate) struct OrderedSet<K> {
    keys: Vec<K>,
    index_by_key: HashMap<K, usize>,
}

impl<K: Key> OrderedSet<K> {
    /// Returns whether `key` is new.
    pub(crate) fn insert(&mut self, key: K) -> bool {
        let len = self.keys.len();
        self.get_or_insert_index(key) == len
    }

    fn get_or_insert_index(&mut self, key: K) -> usize {
        self.get_index(&key).unwrap_or_else(|| {
            self.index_by_key.insert(key.clone(), self.keys.len());
            self.keys.push(key);
            self.keys.len() - 1
        })
    }

    /// Returns the number of keys that were inserted before `key`.
    pub(crate) fn get_index(&self, key: &K::Target) -> Option<usize> {
        self.index_by_key.get(key).copied()
    }

    pub(crate) fn contains(&self, key: &K::Target) -> bool {
        self.get_index(key).is_some()
    }

    pub(crate) fn as_slice(&self) -> &[K] {
        &self.keys
    }
}

#[derive(Clone)]
pub(crate) struct OrderedMap<K, V> {
    keys: OrderedSet<K>,
    values: Vec<V>,
}

impl<K: Key, V> OrderedMap<K, V> {
    /// A `key` that is already present keeps its position.
    pub(crate) fn insert(&mut self, key: K, value: V) {
        match self.values.get_mut(self.keys.get_or_insert_index(key)) {
            Some(previous) => *previous = value,
            None => self.values.push(value),
        }
    }

    pub(crate) fn get_or_insert(&mut self, key: K, value: V) -> &mut V {
        let index = self.keys.get_or_insert_index(key);
        if index == self.values.len() {
            self.values.push(value);
        }
        &mut self.values[index]
    }

    pub(crate) fn get(&self, key: &K::Target) -> Option<&V> {
        Some(&self.values[self.keys.get_index(key)?])
    }

    pub(crate) fn keys(&self) -> &OrderedSet<K> {
        &self.keys
    }

    pub(crate) fn values(&self) -> &[V] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<V> {
        self.values
    }
}

impl<K, V> OrderedMap<K, V> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        (0..self.values.len()).map(|index| (&self.keys.keys[index], &self.values[index]))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

impl<K: Default, V> Default for OrderedMap<K, V> {
    fn default() -> Self {
        Self { keys: OrderedSet::default(), values: Vec::new() }
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for OrderedMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[test]
fn a_replaced_value_keeps_its_position() {
    let mut map = OrderedMap::default();
    for (key, value) in [("b", 1), ("a", 2), ("b", 3)] {
        map.insert(key.to_owned(), value);
    }
    *map.get_or_insert("a".into(), 0) += 10;
    *map.get_or_insert("c".into(), 0) += 20;
    assert_eq!(format!("{map:?}"), r#"{"b": 3, "a": 12, "c": 20}"#);
    assert_eq!([map.get("a"), map.get("d")], [Some(&12), None]);
}

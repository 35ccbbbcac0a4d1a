//! A slab whose keys take four bytes, because millions of them are stored.

use std::ops::{Index, IndexMut};

pub struct Table<T>(slab::Slab<T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(slab::Slab::new())
    }
}

impl<T> Table<T> {
    pub fn insert(&mut self, value: T) -> u32 {
        self.0.insert(value) as u32
    }

    pub fn remove(&mut self, key: u32) -> T {
        self.0.remove(key as usize)
    }

    pub fn get(&self, key: u32) -> Option<&T> {
        self.0.get(key as usize)
    }

    pub fn get_mut(&mut self, key: u32) -> Option<&mut T> {
        self.0.get_mut(key as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.0.iter().map(|(key, value)| (key as u32, value))
    }

    /// The keys of the values that pass a test, for a caller that will change the table.
    pub fn keys_where(&self, test: impl Fn(&T) -> bool) -> Vec<u32> {
        self.iter().filter(|(_, value)| test(value)).map(|(key, _)| key).collect()
    }

    /// Whether it holds nothing, and has room for more than `count`.
    pub fn is_empty_with_room_for(&self, count: usize) -> bool {
        self.0.is_empty() && self.0.capacity() > count
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, key: u32) -> &T {
        &self.0[key as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    fn index_mut(&mut self, key: u32) -> &mut T {
        &mut self.0[key as usize]
    }
}

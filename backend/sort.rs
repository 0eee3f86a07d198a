//! A sort that is cheap to compile.
//!
//! The standard ones come to 10 KB of machine code for each element type and key, which every user would wait for.
//! Passes sort many types, in lists that are nearly always short or in order already. Where they are not, sort `u32`s
//! or pairs of them with `sort_unstable`, so that all such places share one copy.

/// Unstable and in place.
pub(crate) trait Heapsort<T> {
    fn heapsort_by(&mut self, is_less: impl Fn(&T, &T) -> bool);

    fn heapsort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.heapsort_by(|left, right| key(left) < key(right));
    }

    fn heapsort(&mut self)
    where
        T: Ord,
    {
        self.heapsort_by(T::lt);
    }
}

impl<T> Heapsort<T> for [T] {
    #[inline]
    fn heapsort_by(&mut self, is_less: impl Fn(&T, &T) -> bool) {
        if self.len() > 1 {
            heapsort(self, &is_less);
        }
    }
}

#[inline(never)]
fn heapsort<T>(items: &mut [T], is_less: &impl Fn(&T, &T) -> bool) {
    let mut in_order = 1;
    while in_order < items.len() && !is_less(&items[in_order], &items[in_order - 1]) {
        in_order += 1;
    }
    if in_order == items.len() {
        return;
    }
    // The heap is `start..end`. It first grows to the front, and then gives up its greatest item at the back.
    let (mut start, mut end) = (items.len() / 2, items.len());
    while end > 1 {
        if start > 0 {
            start -= 1;
        } else {
            end -= 1;
            items.swap(0, end);
        }
        let (mut parent, mut child) = (start, 2 * start + 1);
        while child < end {
            child += usize::from(child + 1 < end && is_less(&items[child], &items[child + 1]));
            if !is_less(&items[parent], &items[child]) {
                break;
            }
            items.swap(parent, child);
            (parent, child) = (child, 2 * child + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::Heapsort;

    #[test]
    fn agrees_with_the_standard_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..2000).map(|round| round % 40) {
            let mut items: Vec<_> = (0..length).map(|_| random.u32(..30)).collect();
            let mut expected = items.clone();
            expected.sort_unstable();
            items.heapsort();
            assert_eq!(items, expected);
        }
    }
}

//! A throttle for each key.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Throttle;

/// A set no larger than this forgets nothing.
const SMALL: usize = 64;
/// A larger one is swept this often, and each time that it has doubled.
const SWEEP: Duration = Duration::from_secs(15);

/// A [`Throttle`] for each key, such as a host, a model or an API key.
///
/// It forgets a throttle that nobody holds and that has nothing left to enforce, so its memory
/// follows the keys of the last minute or so, however many pass over time. All its callers must
/// read the same clock.
///
/// ```
/// use backoff_throttle::{Throttle, Throttles};
/// use std::sync::Arc;
///
/// static BY_HOST: Throttles<String> = Throttles::from_fn(|_| Throttle::new().max_running(8));
///
/// let throttle = BY_HOST.get("example.com");
/// assert!(Arc::ptr_eq(&throttle, &BY_HOST.get("example.com")));
/// ```
pub struct Throttles<K> {
    make: fn(&K) -> Throttle,
    /// `None` until it is used, since a map cannot be made in a constant.
    set: Mutex<Option<Set<K>>>,
}

struct Set<K> {
    throttles: HashMap<K, Arc<Throttle>>,
    /// The size that it had after the last sweep, and the time then.
    swept: (usize, Duration),
    /// The throttle that it last gave out. It has no clock, so it learns the time from that.
    witness: Option<Arc<Throttle>>,
}

impl<K> Throttles<K> {
    /// A set whose throttles know no limits.
    #[must_use]
    pub const fn new() -> Self {
        Self::from_fn(|_| Throttle::new())
    }

    /// A set that makes each key's throttle with `make`, which must not use the set.
    #[must_use]
    pub const fn from_fn(make: fn(&K) -> Throttle) -> Self {
        let set = Mutex::new(None);
        Self { make, set }
    }

    /// How many throttles it remembers.
    #[must_use]
    pub fn len(&self) -> usize {
        self.lock().as_ref().map_or(0, |set| set.throttles.len())
    }

    /// Whether it remembers none.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each key that it remembers, with its throttle, in no order. This is for a dashboard.
    #[must_use]
    pub fn all(&self) -> Vec<(K, Arc<Throttle>)>
    where
        K: Clone,
    {
        let set = self.lock();
        let throttles = set.iter().flat_map(|set| &set.throttles);
        throttles
            .map(|(key, throttle)| (key.clone(), Arc::clone(throttle)))
            .collect()
    }

    fn lock(&self) -> MutexGuard<'_, Option<Set<K>>> {
        self.set.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Hash + Eq> Throttles<K> {
    /// The throttle for `key`, which is made if there is none.
    pub fn get<Q>(&self, key: &Q) -> Arc<Throttle>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        let mut set = self.lock();
        let set = set.get_or_insert_with(|| Set {
            throttles: HashMap::new(),
            swept: (0, Duration::ZERO),
            witness: None,
        });
        set.sweep_if_due();
        let throttle = set.throttles.get(key).cloned().unwrap_or_else(|| {
            let key = key.to_owned();
            let throttle = Arc::new((self.make)(&key));
            set.throttles.insert(key, Arc::clone(&throttle));
            throttle
        });
        if set.throttles.len() > SMALL {
            throttle.engage();
            set.witness = Some(Arc::clone(&throttle));
        }
        throttle
    }
}

impl<K: Hash + Eq> Set<K> {
    fn sweep_if_due(&mut self) {
        let Some(witness) = self.witness.take() else {
            return;
        };
        let (size, last) = self.swept;
        let now = witness.change(|it| it.state.latest).max(last);
        drop(witness);
        if self.throttles.len() < 2 * size && now - last < SWEEP {
            return;
        }
        (self.throttles).retain(|_, it| Arc::strong_count(it) > 1 || !it.is_blank(now));
        self.swept = (self.throttles.len(), now);
        self.throttles.shrink_to(2 * self.throttles.len());
    }
}

impl<K> Default for Throttles<K> {
    fn default() -> Self {
        Self::new()
    }
}

/// Keys may be secrets.
impl<K> std::fmt::Debug for Throttles<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Throttles").finish_non_exhaustive()
    }
}

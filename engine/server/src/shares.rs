//! What tenants have in common, divided so that none can take it all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tabane_runtime::Text;

use crate::error::{ApiError, ApiResult};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An amount of which a tenant may hold three quarters of what the others leave. So one tenant alone can use
/// most of it, and there is always some for the next.
pub struct Pool {
    size: usize,
    holdings: Mutex<Holdings>,
}

#[derive(Default)]
struct Holdings {
    total: usize,
    by_tenant: HashMap<Text, usize>,
}

/// It goes back to its pool when it is dropped.
pub struct Share {
    pool: Arc<Pool>,
    tenant: Text,
    amount: usize,
}

impl Pool {
    pub fn new(size: usize) -> Arc<Self> {
        let holdings = Mutex::default();
        Arc::new(Self { size, holdings })
    }

    pub fn take(self: &Arc<Self>, tenant: &Text, amount: usize) -> ApiResult<Share> {
        let mut share = Share {
            pool: self.clone(),
            tenant: tenant.clone(),
            amount: 0,
        };
        share.grow(amount).map(|()| share)
    }
}

impl Share {
    pub fn grow(&mut self, amount: usize) -> ApiResult {
        if amount == 0 {
            return Ok(());
        }
        let holdings = &mut *lock(&self.pool.holdings);
        let held = holdings.by_tenant.get(&self.tenant).copied().unwrap_or(0);
        let left = self.pool.size - (holdings.total - held);
        if held + amount > left - left / 4 {
            return Err(ApiError::unavailable(
                "this tenant has as many requests under way as the server has room for",
            ));
        }
        holdings
            .by_tenant
            .insert(self.tenant.clone(), held + amount);
        holdings.total += amount;
        self.amount += amount;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let holdings = &mut *lock(&self.pool.holdings);
        holdings.total -= self.amount;
        match holdings.by_tenant.get_mut(&self.tenant) {
            Some(held) if *held > self.amount => *held -= self.amount,
            _ => drop(holdings.by_tenant.remove(&self.tenant)),
        }
    }
}

/// A thread for each tenant, for work such as unpacking and compiling, whose cost a request's size does not show.
#[derive(Default)]
pub struct Lanes(Mutex<HashMap<Text, Arc<tokio::sync::Mutex<()>>>>);

impl Lanes {
    pub async fn run<T: Send + 'static>(
        &self,
        tenant: &Text,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> ApiResult<T> {
        let lane = lock(&self.0).entry(tenant.clone()).or_default().clone();
        let turn = lane.lock_owned().await;
        // The work keeps its turn even if its caller leaves.
        let finished = tokio::task::spawn_blocking(move || (work(), turn)).await;
        Ok(finished.map_err(ApiError::internal)?.0)
    }
}

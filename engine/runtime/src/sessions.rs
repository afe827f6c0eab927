//! Browsers that have signed in. As with [`credentials`](crate::credentials), the host does the hashing.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::engine::Command;
use crate::error::{Error, Result};
use crate::limits::MAX_SESSIONS;
use crate::store::{Key, Namespace};
use crate::transaction::Transaction;

/// One user's, oldest first: the hash of each one's secret, and when it expires.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sessions(Vec<(Text, Timestamp)>);

impl Sessions {
    pub fn has(&self, hash: &str, now: Timestamp) -> bool {
        (self.0.iter()).any(|(known, expiry)| **known == *hash && now < *expiry)
    }
}

impl Transaction<'_> {
    /// The caller's sessions that have not expired, and where they are kept.
    fn own_sessions(&mut self) -> Result<(Key, Sessions)> {
        let caller = self.caller;
        let user = (caller.user.as_ref())
            .ok_or_else(|| Error::forbidden("this needs a caller who is a user"))?;
        let key = self.key_of(Namespace::Sessions, user);
        let stored = self.get::<Sessions>(&key).unwrap_or_default();
        self.user(user)?;
        let current = stored.0.iter().filter(|(_, expiry)| self.now < *expiry);
        Ok((key, Sessions(current.cloned().collect())))
    }
}

/// Signs the caller in. If they have too many sessions, the oldest ends.
#[derive(Clone, Debug)]
pub struct OpenSession {
    pub hash: Text,
    pub expires_at: Timestamp,
}

impl Command for OpenSession {
    type Output = ();
    const NAME: &'static str = "openSession";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let (key, Sessions(mut sessions)) = transaction.own_sessions()?;
        sessions.push((self.hash.clone(), self.expires_at));
        sessions.drain(..sessions.len().saturating_sub(MAX_SESSIONS));
        transaction.put(key, Sessions(sessions));
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct CloseSession {
    pub hash: Text,
}

impl Command for CloseSession {
    type Output = ();
    const NAME: &'static str = "closeSession";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let (key, Sessions(mut sessions)) = transaction.own_sessions()?;
        sessions.retain(|(hash, _)| *hash != self.hash);
        transaction.put(key, Sessions(sessions));
        Ok(())
    }
}

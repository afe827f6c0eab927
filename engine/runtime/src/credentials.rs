//! What users prove themselves with. The host does the hashing, so no secret reaches the runtime, and no
//! lookup or query returns a hash: only [`Engine::account`] does, to the host.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::caller::{Caller, Role};
use crate::engine::{Command, Engine, Lookup};
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::limits::{MAX_TOKENS, check_name};
use crate::people::SaveUser;
use crate::sessions::Sessions;
use crate::store::Namespace;
use crate::tenants::{Tenant, TenantRecord};
use crate::transaction::Transaction;

/// The id of each tenant's first user.
pub const FIRST_USER: &str = "admin";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Credentials {
    pub password_hash: Option<Text>,
    /// Each with the hash of its secret.
    pub tokens: Vec<(Token, Text)>,
}

/// An API token, without its secret. It acts as its user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub id: Id,
    pub name: Text,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Token {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }
}

/// All that the host needs to authenticate a user.
#[derive(Clone, Debug)]
pub struct Account {
    pub caller: Caller,
    pub credentials: Arc<Credentials>,
    pub sessions: Arc<Sessions>,
}

impl Engine {
    pub async fn account(&self, tenant: &str, user: &str) -> Result<Account> {
        let user = Text::from(user);
        self.read(&Caller::system(tenant), |transaction| {
            let credentials = transaction.credentials(&user);
            let sessions = transaction.get(&transaction.key_of(Namespace::Sessions, &user));
            Ok(Account {
                caller: transaction.caller_for(&user)?,
                credentials: credentials?,
                sessions: sessions.unwrap_or_default(),
            })
        })
        .await
    }
}

impl Transaction<'_> {
    /// For the user themselves and for administrators.
    fn credentials(&mut self, user: &Text) -> Result<Arc<Credentials>> {
        if !self.caller.is(Some(user)) {
            self.caller.require(&[Role::Admin])?;
        }
        let credentials = self.get(&self.key_of(Namespace::Credentials, user));
        self.user(user)?;
        Ok(credentials.unwrap_or_default())
    }

    fn edit_credentials<T>(
        &mut self,
        user: &Text,
        edit: impl FnOnce(&mut Credentials) -> Result<T>,
    ) -> Result<T> {
        let mut credentials = Arc::unwrap_or_clone(self.credentials(user)?);
        let output = edit(&mut credentials)?;
        self.put(self.key_of(Namespace::Credentials, user), credentials);
        Ok(output)
    }
}

/// Gives the caller's tenant its first user, [`FIRST_USER`], unless it has had one. Returns whether it did.
#[derive(Clone, Debug)]
pub struct CreateFirstUser {
    pub password_hash: Text,
}

impl Command for CreateFirstUser {
    type Output = bool;
    const NAME: &'static str = "createFirstUser";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<bool> {
        transaction.caller.require(&[Role::Admin])?;
        if !transaction.caller.tenant.is_empty() {
            check_name("a tenant's id", &transaction.caller.tenant)?;
        }
        let key = transaction.key_of(Namespace::Tenant, &Text::default());
        if transaction.get::<TenantRecord>(&key).is_some() {
            return Ok(false);
        }
        let tenant = Tenant {
            id: transaction.caller.tenant.clone(),
            created_at: transaction.now,
        };
        let serial = transaction.next_id();
        transaction.put(key, TenantRecord { serial, tenant });
        let user = SaveUser {
            id: FIRST_USER.into(),
            roles: Some(vec![Role::Admin]),
            ..SaveUser::default()
        };
        user.run(transaction)?;
        let password = SetPassword {
            user: user.id,
            hash: self.password_hash.clone(),
        };
        password.run(transaction).map(|()| true)
    }
}

/// Ends the user's sessions too.
#[derive(Clone, Debug)]
pub struct SetPassword {
    pub user: Text,
    pub hash: Text,
}

impl Command for SetPassword {
    type Output = ();
    const NAME: &'static str = "setPassword";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.remove::<Sessions>(&transaction.key_of(Namespace::Sessions, &self.user));
        transaction.edit_credentials(&self.user, |credentials| {
            credentials.password_hash = Some(self.hash.clone());
            Ok(())
        })
    }
}

#[derive(Clone, Debug)]
pub struct CreateToken {
    pub user: Text,
    pub name: Text,
    pub hash: Text,
    pub expires_at: Option<Timestamp>,
}

impl Command for CreateToken {
    type Output = Token;
    const NAME: &'static str = "createToken";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Token> {
        let token = Token {
            id: transaction.next_id(),
            name: self.name.clone(),
            created_at: transaction.now,
            expires_at: self.expires_at,
        };
        transaction.edit_credentials(&self.user, |Credentials { tokens, .. }| {
            check_name("a token's name", &token.name)?;
            if token.has_expired(token.created_at) {
                return Err(Error::invalid("a token must expire in the future"));
            }
            tokens.retain(|(earlier, _)| !earlier.has_expired(token.created_at));
            if tokens.len() >= MAX_TOKENS {
                return Err(Error::state(format!(
                    "a user may have at most {MAX_TOKENS} tokens"
                )));
            }
            tokens.push((token.clone(), self.hash.clone()));
            Ok(token)
        })
    }
}

#[derive(Clone, Debug)]
pub struct RevokeToken {
    pub user: Text,
    pub token: Id,
}

impl Command for RevokeToken {
    type Output = ();
    const NAME: &'static str = "revokeToken";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.edit_credentials(&self.user, |Credentials { tokens, .. }| {
            let position = tokens.iter().position(|(token, _)| token.id == self.token);
            tokens.remove(position.ok_or_else(|| Error::not_found("token", &self.token))?);
            Ok(())
        })
    }
}

#[derive(Clone, Debug)]
pub struct GetTokens {
    pub user: Text,
}

impl Lookup for GetTokens {
    type Output = Vec<Token>;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Vec<Token>> {
        let credentials = transaction.credentials(&self.user)?;
        let tokens = credentials.tokens.iter();
        Ok(tokens.map(|(token, _)| token.clone()).collect())
    }
}

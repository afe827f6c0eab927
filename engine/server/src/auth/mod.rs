//! Finds out who is calling. What they may do is the runtime's to decide.

mod endpoints;
mod middleware;
mod oidc;
mod secrets;
mod sessions;
mod signatures;
mod throttle;

pub(crate) use endpoints::router;
pub(crate) use middleware::authenticate;
pub(crate) use oidc::Oidc;
pub(crate) use secrets::random_secret;

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tabane_runtime::credentials::{Account, CreateFirstUser, CreateToken, SetPassword, Token};
use tabane_runtime::{Caller, Engine, Environment, ErrorCode, SystemEnvironment, Text, Timestamp};

use crate::error::{ApiError, ApiResult};
use secrets::{Hasher, fast_hash};
use throttle::Throttle;

/// How long a change that was made on another server may go unnoticed.
const ACCOUNT_LIFETIME: Duration = Duration::from_secs(1);
const MAX_REMEMBERED_USERS: usize = 100_000;

/// `user` in the default tenant, or `tenant/user`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserName {
    pub tenant: Text,
    pub user: Text,
}

impl UserName {
    pub fn parse(name: &str) -> Self {
        let (tenant, user) = name.split_once('/').unwrap_or(("", name));
        Self {
            tenant: tenant.into(),
            user: user.into(),
        }
    }
}

pub struct Authenticator {
    engine: Engine,
    oidc: Option<Oidc>,
    hasher: Hasher,
    /// Makes the fast hashes of passwords useless outside this process.
    pepper: String,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// Each with the time at which its reading began.
    accounts: HashMap<UserName, (Instant, Account)>,
    last_change: Option<Instant>,
    /// For an Argon2 hash, the fast hash of the password that matched it.
    verified: HashMap<Text, Text>,
    throttle: Throttle,
}

impl Memory {
    fn check_throttle(&self, address: IpAddr, name: &UserName) -> ApiResult {
        match self.throttle.delay(address, name, Instant::now()) {
            None => Ok(()),
            Some(delay) => Err(ApiError::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many wrong passwords from this address",
            )
            .retry_after(delay)),
        }
    }

    fn verified(&self, account: Option<&Account>) -> Option<&Text> {
        (self.verified).get(account?.credentials.password_hash.as_ref()?)
    }
}

impl Authenticator {
    pub(crate) fn new(engine: Engine, oidc: Option<Oidc>) -> ApiResult<Self> {
        Ok(Self {
            engine,
            oidc,
            hasher: Hasher::default(),
            pepper: random_secret()?,
            memory: Mutex::default(),
        })
    }

    /// Checks a new password and hashes it, for [`SetPassword`].
    pub async fn hash_password(&self, password: &str) -> ApiResult<Text> {
        self.hasher.hash(password).await
    }

    /// Administrators may set anyone's password in their tenant, and users their own.
    pub async fn set_password(&self, caller: &Caller, user: &str, password: &str) -> ApiResult {
        let (user, hash) = (user.into(), self.hash_password(password).await?);
        self.engine
            .execute(caller, SetPassword { user, hash })
            .await?;
        self.forget_accounts();
        Ok(())
    }

    /// Returns the token with its secret, which is not stored.
    pub async fn create_token(
        &self,
        caller: &Caller,
        user: &str,
        name: &str,
        expires_at: Option<Timestamp>,
    ) -> ApiResult<(Token, String)> {
        let secret = secrets::new_token(&caller.tenant, user)?;
        let command = CreateToken {
            user: user.into(),
            name: name.into(),
            hash: fast_hash(&secret),
            expires_at,
        };
        Ok((self.engine.execute(caller, command).await?, secret))
    }

    /// Returns false if the tenant has had its first user.
    pub async fn create_first_user(&self, tenant: &str, password: &str) -> ApiResult<bool> {
        if tenant.contains(['/', ':']) {
            return Err(ApiError::bad_request(
                "a tenant's id must not contain / or :",
            ));
        }
        let password_hash = self.hash_password(password).await?;
        let command = CreateFirstUser { password_hash };
        Ok(self
            .engine
            .execute(&Caller::system(tenant), command)
            .await?)
    }

    /// Makes a change to users or groups count from the next request on.
    pub fn forget_accounts(&self) {
        self.memory().last_change = Some(Instant::now());
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn recent_account(&self, name: &UserName) -> ApiResult<Option<Account>> {
        {
            let memory = self.memory();
            if let Some((read_at, account)) = memory.accounts.get(name)
                && read_at.elapsed() < ACCOUNT_LIFETIME
                && Some(*read_at) > memory.last_change
            {
                return Ok(Some(account.clone()));
            }
        }
        self.current_account(name).await
    }

    async fn current_account(&self, name: &UserName) -> ApiResult<Option<Account>> {
        // No user has such a name, and a database may refuse it as text.
        if name.tenant.contains(char::is_control) || name.user.contains(char::is_control) {
            return Ok(None);
        }
        let read_at = Instant::now();
        let account = match self.engine.account(&name.tenant, &name.user).await {
            Err(error) if error.code == ErrorCode::NotFound => return Ok(None),
            account => account?,
        };
        let accounts = &mut self.memory().accounts;
        if accounts.len() >= MAX_REMEMBERED_USERS {
            accounts.clear();
        }
        accounts.insert(name.clone(), (read_at, account.clone()));
        Ok(Some(account))
    }

    /// Gives the caller, and the hash that their password matched.
    async fn check_password(
        &self,
        address: IpAddr,
        name: &UserName,
        password: &str,
    ) -> ApiResult<(Caller, Text)> {
        let offered = fast_hash(&[&self.pepper, password].concat());
        let account = self.recent_account(name).await?;
        // A miss among the remembered passwords counts at once. Otherwise a guesser who does not wait for
        // the answer could try them without limit.
        let is_counted = {
            let mut memory = self.memory();
            memory.check_throttle(address, name)?;
            match (memory.verified(account.as_ref()), account) {
                (Some(right), Some(account)) if *right == offered => {
                    let hash = account.credentials.password_hash.clone();
                    return Ok((account.caller, hash.unwrap_or_default()));
                }
                (Some(_), _) => {
                    memory.throttle.count_failure(address, name, Instant::now());
                    true
                }
                (None, _) => false,
            }
        };

        let mut turn = self.hasher.turn().await?;
        if !is_counted {
            self.memory().check_throttle(address, name)?;
        }
        let account = self.current_account(name).await?;
        let hash = (account.as_ref()).and_then(|account| account.credentials.password_hash.clone());
        let is_remembered = self.memory().verified(account.as_ref()) == Some(&offered);
        let is_right = is_remembered || turn.verify(password, hash.clone()).await?;

        let mut memory = self.memory();
        if let (true, Some(account), Some(hash)) = (is_right, account, hash) {
            if memory.verified.len() >= MAX_REMEMBERED_USERS {
                memory.verified.clear();
            }
            memory.verified.insert(hash.clone(), offered);
            return Ok((account.caller, hash));
        }
        if !is_counted {
            memory.throttle.count_failure(address, name, Instant::now());
        }
        Err(ApiError::unauthorized("the user name or password is wrong"))
    }

    /// Tokens are too long to guess, so they are not throttled.
    async fn check_token(&self, token: &str) -> ApiResult<Caller> {
        let refusal = || ApiError::unauthorized("the token is unknown, revoked or expired");
        let Some(name) = secrets::token_owner(token) else {
            return self.oidc.as_ref().ok_or_else(refusal)?.check(token).await;
        };
        let (offered, now) = (fast_hash(token), SystemEnvironment.now());
        let admit = |account: &Account| {
            let mut tokens = account.credentials.tokens.iter();
            let is_valid = tokens.any(|(token, hash)| *hash == offered && !token.has_expired(now));
            is_valid.then(|| account.caller.clone())
        };
        self.admit(&name, admit).await?.ok_or_else(refusal)
    }

    /// Reads the account afresh before refusing, since another server may have only just made a token or session.
    async fn admit<T>(
        &self,
        name: &UserName,
        admit: impl Fn(&Account) -> Option<T>,
    ) -> ApiResult<Option<T>> {
        match self.recent_account(name).await?.as_ref().and_then(&admit) {
            None => Ok(self.current_account(name).await?.as_ref().and_then(admit)),
            admitted => Ok(admitted),
        }
    }
}

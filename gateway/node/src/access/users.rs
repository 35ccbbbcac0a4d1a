//! Users and their passwords.

use std::collections::HashMap;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use argon2::password_hash::SaltString;
use argon2::{ARGON2ID_IDENT, Argon2, Params, PasswordHash, PasswordHasher, PasswordVerifier, Version};
use blake2::Blake2bMac512;
use blake2::digest::{CtOutput, Mac};
use parking_lot::{Condvar, Mutex};
use postern_protocol::{Code, Result};

/// How many passwords are hashed at once. With the limits on one hash, it bounds what logins can take.
const CONCURRENT_HASHES: usize = 2;
const HASH_MEMORY_MIB: u32 = 256;
const HASH_PASSES: u32 = 32;

#[derive(Clone, PartialEq, Eq)]
pub struct User {
    pub name: String,
    /// Argon2id, in the PHC string format.
    pub password_hash: String,
    pub roles: Vec<String>,
}

impl fmt::Debug for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("User").field("name", &self.name).field("roles", &self.roles).finish_non_exhaustive()
    }
}

/// Who has logged in: a user, or anyone at all where there are no users.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity(Option<Arc<User>>);

impl Identity {
    pub fn name(&self) -> Option<&str> {
        self.user().map(|user| &*user.name)
    }

    pub(super) fn user(&self) -> Option<&User> {
        self.0.as_deref()
    }
}

/// An Argon2id hash with a new salt, for `password-hash`.
pub fn hash_password(password: &str) -> Result<String> {
    if password.is_empty() {
        return Err(Code::Configuration.because("the password is empty"));
    }
    let failure = |cause: &dyn fmt::Display| Code::Internal.because(format!("cannot hash the password: {cause}"));
    let mut salt = [0; 16];
    getrandom::fill(&mut salt).map_err(|error| failure(&error))?;
    SaltString::encode_b64(&salt)
        .and_then(|salt| Ok(Argon2::default().hash_password(password.as_bytes(), &salt)?.to_string()))
        .map_err(|error| failure(&error))
}

/// Refuses a hash that could never match, or that costs too much. The cause leaves out the text, which
/// may be a password written there by mistake.
pub fn check_hash(text: &str) -> std::result::Result<(), String> {
    let is_usable = |hash: &PasswordHash<'_>| {
        hash.algorithm == ARGON2ID_IDENT
            && hash.hash.is_some()
            && hash.version.is_none_or(|version| Version::try_from(version).is_ok())
            && hash
                .salt
                .is_some_and(|salt| salt.decode_b64(&mut [0; 64]).is_ok_and(|salt| salt.len() >= argon2::MIN_SALT_LEN))
    };
    let params = PasswordHash::new(text).ok().filter(is_usable).and_then(|hash| Params::try_from(&hash).ok());
    let params = params.ok_or("it is not an Argon2id hash; make one with 'postern hash-password'")?;
    if params.m_cost() > HASH_MEMORY_MIB << 10 || params.t_cost() > HASH_PASSES {
        return Err(format!("a hash may take at most {HASH_MEMORY_MIB} MiB and {HASH_PASSES} passes"));
    }
    Ok(())
}

/// Compares in constant time.
type Digest = CtOutput<Blake2bMac512>;

struct Account {
    user: Arc<User>,
    /// The digest of the password, once Argon2 has accepted it.
    verified: OnceLock<Digest>,
}

/// Checks credentials. Try [`recall`](Self::recall) first, and on `None` call [`verify`](Self::verify)
/// where blocking is allowed.
pub struct Users {
    accounts: Vec<Account>,
    positions: HashMap<String, usize>,
    /// Keyed at random, so that its digests mean nothing outside this process. `None` if the system
    /// has no randomness to give, and then nothing is recalled.
    mac: Option<Blake2bMac512>,
    hashing: Mutex<usize>,
    hash_ended: Condvar,
}

impl Users {
    pub fn new(users: &[User]) -> Self {
        let mut key = [0; 32];
        Self {
            accounts: users
                .iter()
                .map(|user| Account { user: Arc::new(user.clone()), verified: OnceLock::new() })
                .collect(),
            positions: users.iter().enumerate().map(|(position, user)| (user.name.clone(), position)).collect(),
            mac: getrandom::fill(&mut key).ok().and_then(|()| Blake2bMac512::new_from_slice(&key).ok()),
            hashing: Mutex::new(0),
            hash_ended: Condvar::new(),
        }
    }

    /// Whether there are no users, so that anyone gets in with every right.
    pub fn is_open(&self) -> bool {
        self.accounts.is_empty()
    }

    /// Answers without blocking, if the node is open or this very password has been verified before.
    pub fn recall(&self, user: Option<&str>, password: Option<&str>) -> Option<Identity> {
        if self.is_open() {
            return Some(Identity(None));
        }
        // The digest comes first, so that an unknown name takes as long as a known one.
        let digest = self.digest(password?)?;
        let account = self.account(user?)?;
        (*account.verified.get()? == digest).then(|| Identity(Some(account.user.clone())))
    }

    /// Blocks for as long as Argon2 takes, after waiting its turn.
    pub fn verify(&self, user: Option<&str>, password: Option<&str>) -> Result<Identity> {
        let (false, Some(name), Some(word)) = (self.is_open(), user, password) else {
            let refusal = || Code::Security.because("this broker needs a user name and a password");
            return self.recall(user, password).ok_or_else(refusal);
        };
        let _turn = self.wait_for_turn();
        // When a pool opens its connections together, the first few verify for all the rest.
        if let Some(identity) = self.recall(user, password) {
            return Ok(identity);
        }
        let account = self.account(name);
        let hash = PasswordHash::new(&account.unwrap_or_else(|| self.decoy(name)).user.password_hash);
        let is_right = hash.and_then(|hash| Argon2::default().verify_password(word.as_bytes(), &hash)).is_ok();
        let account =
            account.filter(|_| is_right).ok_or_else(|| Code::Security.because("wrong user name or password"))?;
        if let Some(digest) = self.digest(word) {
            account.verified.get_or_init(|| digest);
        }
        Ok(Identity(Some(account.user.clone())))
    }

    fn account(&self, name: &str) -> Option<&Account> {
        self.positions.get(name).map(|position| &self.accounts[*position])
    }

    /// The account whose hash an unknown name is tried against, so that it costs what a known one does.
    /// It is always the same for one name, as hashes may differ in cost.
    fn decoy(&self, name: &str) -> &Account {
        &self.accounts[self.positions.hasher().hash_one(name) as usize % self.accounts.len()]
    }

    fn digest(&self, password: &str) -> Option<Digest> {
        Some(self.mac.clone()?.chain_update(password).finalize())
    }

    fn wait_for_turn(&self) -> Turn<'_> {
        let mut hashing = self.hashing.lock();
        self.hash_ended.wait_while(&mut hashing, |hashing| *hashing >= CONCURRENT_HASHES);
        *hashing += 1;
        Turn(self)
    }
}

struct Turn<'a>(&'a Users);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.hashing.lock() -= 1;
        self.0.hash_ended.notify_one();
    }
}

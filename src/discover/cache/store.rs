//! The SQLite file behind the cache: shared by concurrent runs, rebuilt when damaged, and trimmed oldest first.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::CacheKey;

/// The number is the version of the format.
const FILE: &str = "results-1.sqlite";

const SETUP: &str = "
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS entries (
        key BLOB NOT NULL, variant BLOB NOT NULL, used INTEGER NOT NULL, checksum INTEGER NOT NULL,
        value BLOB NOT NULL, UNIQUE (key, variant));";

/// Pending writes wait this long, which is all that a killed run loses.
const WRITE_INTERVAL: Duration = Duration::from_secs(2);

pub struct Store {
    path: PathBuf,
    /// `None` once it has failed beyond repair.
    connection: Option<Connection>,
    may_rebuild: bool,
    hour: i64,
    pending: Vec<(CacheKey, CacheKey, Vec<u8>)>,
    /// The rows that were read and are not yet marked as used this hour.
    touched: Vec<i64>,
    written: Instant,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Store> {
        let path = folder.join(FILE);
        let hour = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64 / 3600;
        let connection = Some(connect(&path, false)?);
        let (pending, touched) = (Vec::new(), Vec::new());
        Ok(Store { path, connection, may_rebuild: true, hour, pending, touched, written: Instant::now() })
    }

    /// Newest first.
    pub fn get(&mut self, key: &CacheKey) -> Vec<Vec<u8>> {
        let rows = self.attempt(|connection| {
            // One transaction for all the reads up to the next write, since each takes and frees a file lock.
            if connection.is_autocommit() {
                connection.execute_batch("BEGIN")?;
            }
            let query = "SELECT rowid, used, checksum, value FROM entries WHERE key = ? ORDER BY rowid DESC LIMIT 32";
            let mut query = connection.prepare_cached(query)?;
            let rows = query.query_map([key], |row| match <(i64, i64, i64, Vec<u8>)>::try_from(row)? {
                (id, used, sum, value) if sum == checksum(key, &value) => Ok((id, used, value)),
                _ => Err(rusqlite::Error::InvalidQuery),
            })?;
            rows.collect::<Result<Vec<_>, _>>()
        });
        self.touched.extend(rows.iter().filter(|(_, used, _)| *used < self.hour).map(|(id, ..)| id));
        rows.into_iter().map(|(.., value)| value).collect()
    }

    pub fn put(&mut self, key: CacheKey, variant: CacheKey, value: Vec<u8>) {
        self.pending.push((key, variant, value));
        if self.written.elapsed() > WRITE_INTERVAL {
            self.write();
        }
    }

    pub fn save(&mut self, most_bytes: u64) {
        self.write();
        self.attempt(|connection| {
            // Down to well below the cap, so that the next run need not do this again.
            let evict = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY used, rowid
                LIMIT (SELECT CAST(count(*) * ? AS INTEGER) + 1 FROM entries))";
            loop {
                let fullness = size(connection)? as f64 / most_bytes as f64;
                if fullness <= 1.0 || connection.execute(evict, [1.0 - 0.8 / fullness])? == 0 {
                    return Ok(());
                }
            }
        });
    }

    pub fn bytes(&mut self) -> u64 {
        self.attempt(|connection| size(connection))
    }

    fn write(&mut self) {
        let (pending, touched, hour) =
            (std::mem::take(&mut self.pending), std::mem::take(&mut self.touched), self.hour);
        self.attempt(|connection| if connection.is_autocommit() { Ok(()) } else { connection.execute_batch("COMMIT") });
        if !pending.is_empty() || !touched.is_empty() {
            self.attempt(|connection| {
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                for id in touched {
                    transaction.prepare_cached("UPDATE entries SET used = ? WHERE rowid = ?")?.execute([hour, id])?;
                }
                for (key, variant, value) in pending {
                    let row = params![key, variant, hour, checksum(&key, &value), value];
                    transaction
                        .prepare_cached("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)")?
                        .execute(row)?;
                }
                transaction.commit()
            });
        }
        self.written = Instant::now();
    }

    /// A failure gives the default. Damage starts a new file; any other trouble ends this run's use of the cache.
    fn attempt<T: Default>(&mut self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> T {
        let result = self.connection.as_mut().map_or(Ok(T::default()), work);
        result.unwrap_or_else(|error| {
            self.connection = None;
            if is_damage(&error) && std::mem::take(&mut self.may_rebuild) {
                self.connection = connect(&self.path, true).ok();
            }
            T::default()
        })
    }
}

fn connect(path: &Path, is_damaged: bool) -> Result<Connection> {
    // SQLite does not wait for another process that is also making the file.
    let lock = File::create(path.with_extension("lock"))?;
    lock.lock()?;
    let set_up = || {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        let is_new = connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?;
        // Without syncing, a kill loses nothing that was committed. A power cut may do damage, which checksums catch.
        connection.execute_batch("PRAGMA synchronous = OFF")?;
        if is_new {
            connection.execute_batch(SETUP)?;
        }
        Ok(connection)
    };
    if !is_damaged {
        match set_up() {
            Err(error) if is_damage(&error) => {}
            result => return Ok(result?),
        }
    }
    for extension in ["sqlite-wal", "sqlite-shm", "sqlite"] {
        let _ = std::fs::remove_file(path.with_extension(extension));
    }
    Ok(set_up()?)
}

fn is_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::*;
    !matches!(
        error.sqlite_error_code(),
        Some(DatabaseBusy | DatabaseLocked | DiskFull | ReadOnly | CannotOpen | PermissionDenied | OutOfMemory)
    )
}

fn checksum(key: &CacheKey, value: &[u8]) -> i64 {
    xxh3_64_with_seed(value, xxh3_64(key)) as i64
}

fn size(connection: &Connection) -> rusqlite::Result<u64> {
    let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    connection.query_row(query, [], |row| row.get(0).map(i64::unsigned_abs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_drops_what_was_used_longest_ago() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        (0..200).for_each(|index| store.put([index; 16], [0; 16], vec![index; 10_000]));
        store.save(u64::MAX);
        store.hour += 1;
        assert_eq!(store.get(&[0; 16]).len(), 1);
        store.save(500_000);
        let kept = [0, 1, 199].map(|index| !store.get(&[index; 16]).is_empty());
        assert_eq!(kept, [true, false, true]);
        drop(store);
        assert!(folder.path().join(FILE).metadata().unwrap().len() <= 500_000);
    }

    #[test]
    fn a_changed_value_is_a_miss_and_the_store_works_again() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        store.put([1; 16], [0; 16], b"reproduced".into());
        store.save(u64::MAX);
        store.attempt(|connection| connection.execute("UPDATE entries SET value = ?", [b"incompatible"]));
        assert!(store.get(&[1; 16]).is_empty());
        store.put([1; 16], [0; 16], b"again".into());
        store.save(u64::MAX);
        assert_eq!(store.get(&[1; 16]), [b"again"]);
    }
}

//! Every bound on what a client can make the server hold or wait for.
//! `docs/operations.md` states them; together they fit the manifest's memory limit.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// Open connections on the TLS port. Half of the 1,024 descriptors that many runtimes give a
/// process, so that a flood leaves some for the calls to the API server.
pub const WEBHOOK_CONNECTIONS: usize = 512;
pub const PROBE_CONNECTIONS: usize = 64;

pub const HANDSHAKE: Duration = Duration::from_secs(10);
/// The wait for a request's head. The API server drops an idle connection after 90 s, and it must
/// be the one to hang up: a call that crosses our hang-up is not retried.
pub const IDLE: Duration = Duration::from_secs(120);
/// A connection's read buffer, which also bounds a request's head.
pub const READ_BUFFER: usize = 32 * KIB;

/// What the API server allows a webhook when its configuration does not say, and at most.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(30);

/// A review up to this size is read and judged at once. A larger one waits for memory.
pub const SMALL_BODY: usize = 64 * KIB;
/// Reviews up to this size have a queue of their own, so that huge ones cannot hold them up.
pub const MEDIUM_BODY: usize = MIB;
pub const MEDIUM_BODIES_AT_ONCE: usize = 8 * MIB;
/// An API server can send 27 MiB: a 3 MiB object and a 1.5 MiB old one, each byte escaped to six.
/// This is also what all bodies above [`MEDIUM_BODY`] may hold together.
pub const MAX_BODY: usize = 32 * MIB;
/// What the reviews above [`SMALL_BODY`] may take together while they are judged. One that needs
/// more runs alone.
pub const JUDGED_AT_ONCE: usize = 64 * MIB;
/// What any one may take. The largest public ClusterClass needs about a tenth of it.
pub const MAX_JUDGED: usize = 128 * MIB;

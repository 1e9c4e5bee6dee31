//! The guard's own CA: what it issues, and when each certificate is due.

use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::{ServerName, UnixTime};

use super::identity::{ServerIdentity, Validity, certificates, provider};

/// How far the API server's clock may be from ours. Validity is padded by it at both ends.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);
/// A certificate lasts this many of its periods, so a failed renewal leaves time to notice.
const PERIODS_VALID: u32 = 3;
const LEAVES_PER_CA: u32 = 6;

/// How often the leaf is replaced. The other times follow from it.
#[derive(Clone, Copy)]
pub struct Rotation(pub Duration);

impl Rotation {
    /// How long a new CA is in `caBundle` before it is used: every API server must have seen it.
    pub fn settling(self) -> Duration {
        (self.0 / 2).min(Duration::from_secs(10))
    }

    /// How long the old CA stays in `caBundle`, for a replica that is slow to change over.
    pub fn overlap(self) -> Duration {
        (self.0 * 4).min(Duration::from_secs(3600))
    }

    /// How often to look whether something is due.
    pub fn tick(self) -> Duration {
        (self.0 / 8).min(Duration::from_secs(60))
    }

    fn ca_period(self) -> Duration {
        self.0 * LEAVES_PER_CA
    }
}

/// A CA and the leaf that it signed, as PEM.
#[derive(Clone, Default)]
pub struct Authority {
    pub ca_cert: String,
    pub ca_key: String,
    pub cert: String,
    pub key: String,
}

/// Why an [`Authority`] cannot stay as it is.
#[derive(Debug, PartialEq)]
pub enum Need {
    Leaf,
    Ca,
}

impl Authority {
    /// A new CA, with a leaf for `names` (DNS names or IP addresses).
    pub fn create(names: &[String], rotation: Rotation, now: Timestamp) -> anyhow::Result<Self> {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let mut params = params(
            &[],
            &format!("upgrade-guard CA {}", now.as_millisecond()),
            rotation.ca_period(),
            now,
        )?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let ca = Self {
            ca_cert: params.self_signed(&key)?.pem(),
            ca_key: key.serialize_pem(),
            ..Self::default()
        };
        ca.with_new_leaf(names, rotation, now)
    }

    fn with_new_leaf(
        &self,
        names: &[String],
        rotation: Rotation,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        let issuer = Issuer::from_ca_cert_pem(&self.ca_cert, KeyPair::from_pem(&self.ca_key)?)?;
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let mut params = params(names, "upgrade-guard", rotation.0, now)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        Ok(Self {
            cert: params.signed_by(&key, &issuer)?.pem(),
            key: key.serialize_pem(),
            ..self.clone()
        })
    }

    /// The leaf, if a client that trusts the CA would accept it now under each of `names`.
    pub fn identity(&self, names: &[String], now: Timestamp) -> anyhow::Result<ServerIdentity> {
        let leaf = ServerIdentity::from_pem(self.cert.as_bytes(), self.key.as_bytes())?;
        let anchor = certificates(self.ca_cert.as_bytes())?.swap_remove(0);
        ensure!(Validity::of(&anchor)?.until > now, "the CA has expired");
        let mut roots = RootCertStore::empty();
        roots.add(anchor.clone())?;

        let verifier =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build()?;
        let now = UnixTime::since_unix_epoch(now.as_duration().unsigned_abs());
        for name in names {
            let server = ServerName::try_from(name.as_str())
                .with_context(|| format!("{name:?} is no host name"))?;
            verifier.verify_server_cert(
                &leaf.key.cert[0],
                &leaf.key.cert[1..],
                &server,
                &[],
                now,
            )?;
        }
        Ok(ServerIdentity { anchor, ..leaf })
    }

    /// What is due or damaged, if anything.
    pub fn need(&self, names: &[String], rotation: Rotation, now: Timestamp) -> Option<Need> {
        let ca = certificates(self.ca_cert.as_bytes()).and_then(|found| Validity::of(&found[0]));
        let ca_key_fits =
            ServerIdentity::from_pem(self.ca_cert.as_bytes(), self.ca_key.as_bytes()).is_ok();
        let ca_is_good = ca.is_ok_and(|ca| !is_due(ca, rotation.ca_period(), now));
        match self.identity(names, now) {
            // A missing CA key matters only once there is something to sign.
            Ok(leaf) if ca_is_good && !is_due(leaf.validity, rotation.0, now) => None,
            _ if ca_is_good && ca_key_fits => Some(Need::Leaf),
            _ => Some(Need::Ca),
        }
    }

    pub fn renewed(
        &self,
        need: &Need,
        names: &[String],
        rotation: Rotation,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        let same_ca = (*need == Need::Leaf)
            .then(|| self.with_new_leaf(names, rotation, now).ok())
            .flatten();
        match same_ca.filter(|renewed| renewed.identity(names, now).is_ok()) {
            Some(renewed) => Ok(renewed),
            None => Self::create(names, rotation, now),
        }
    }
}

/// Due after one period, or sooner if it was issued for a shorter one than is now asked for.
fn is_due(validity: Validity, period: Duration, now: Timestamp) -> bool {
    let life = validity
        .until
        .duration_since(validity.from)
        .unsigned_abs()
        .saturating_sub(CLOCK_SKEW * 2);
    let age = now.duration_since(validity.from);
    age.is_negative() || age.unsigned_abs() >= CLOCK_SKEW + period.min(life / PERIODS_VALID)
}

fn params(
    names: &[String],
    subject: &str,
    period: Duration,
    now: Timestamp,
) -> anyhow::Result<CertificateParams> {
    let now = time::OffsetDateTime::from_unix_timestamp(now.as_second())?;
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, subject);
    params.not_before = now - CLOCK_SKEW;
    params.not_after = now + period * PERIODS_VALID + CLOCK_SKEW;
    Ok(params)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);
    const MONTHLY: Rotation = Rotation(Duration::from_secs(30 * 86_400));

    fn names() -> Vec<String> {
        vec!["upgrade-guard.upgrade-guard.svc".into(), "127.0.0.1".into()]
    }

    fn day(number: u32) -> Timestamp {
        "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + DAY * number
    }

    fn fresh() -> Authority {
        Authority::create(&names(), MONTHLY, day(0)).unwrap()
    }

    #[test]
    fn the_leaf_is_due_after_one_period_and_the_ca_after_six() {
        let authority = fresh();
        let needs =
            [0, 29, 30, 179, 180].map(|number| authority.need(&names(), MONTHLY, day(number)));
        assert_eq!(
            needs,
            [
                None,
                None,
                Some(Need::Leaf),
                Some(Need::Leaf),
                Some(Need::Ca)
            ]
        );
    }

    #[test]
    fn a_leaf_that_is_never_renewed_serves_for_three_periods() {
        assert!(fresh().identity(&names(), day(90)).is_ok());
        assert!(fresh().identity(&names(), day(91)).is_err());
    }

    #[test]
    fn a_longer_period_does_not_outlast_a_certificate_issued_for_a_shorter_one() {
        let yearly = Rotation(DAY * 365);
        assert_eq!(fresh().need(&names(), yearly, day(30)), Some(Need::Leaf));
    }

    #[test]
    fn damage_is_repaired_and_a_sound_ca_is_kept() {
        let (good, other) = (fresh(), fresh());
        let junk = || "junk".to_owned();
        for (case, broken, keeps_ca) in [
            (
                "leaf is junk",
                Authority {
                    cert: junk(),
                    ..good.clone()
                },
                true,
            ),
            (
                "another leaf's key",
                Authority {
                    key: other.key.clone(),
                    ..good.clone()
                },
                true,
            ),
            (
                "another CA's leaf",
                Authority {
                    cert: other.cert,
                    key: other.key,
                    ..good.clone()
                },
                true,
            ),
            (
                "CA is junk",
                Authority {
                    ca_cert: junk(),
                    ..good.clone()
                },
                false,
            ),
            (
                "another CA's key",
                Authority {
                    ca_key: other.ca_key,
                    cert: junk(),
                    ..good.clone()
                },
                false,
            ),
            ("empty", Authority::default(), false),
        ] {
            let need = broken.need(&names(), MONTHLY, day(1)).expect(case);
            let healed = broken
                .renewed(&need, &names(), MONTHLY, day(1))
                .expect(case);
            assert_eq!(healed.need(&names(), MONTHLY, day(1)), None, "{case}");
            assert_eq!(healed.ca_cert == good.ca_cert, keeps_ca, "{case}");
        }
    }

    #[test]
    fn a_new_name_needs_a_new_leaf() {
        assert_eq!(
            fresh().need(&["guard.example".into()], MONTHLY, day(1)),
            Some(Need::Leaf)
        );
    }
}

//! The `caBundle` of each entry in the two webhook configurations.

use data_encoding::BASE64;
use kube::api::DynamicObject;
use pem::{EncodeConfig, LineEnding, Pem};
use rustls::pki_types::pem::PemObject;
use serde_json::json;

use super::identity::{Certificate, Validity};
use crate::client::Error;
use crate::webhook::configuration::Configuration;

/// Bounds the bundle when the Secret is lost over and over.
const MOST_OLD_CAS: usize = 8;

/// What each bundle should hold.
pub struct Trust<'a> {
    pub needed: &'a [Certificate],
    /// Whether another replica may still serve under a CA that this one does not know.
    pub keep_others: bool,
}

impl Trust<'_> {
    /// Brings the bundles in line, unless the object has changed since `stored` was read.
    pub async fn store(
        &self,
        configuration: &Configuration,
        stored: &DynamicObject,
    ) -> Result<(), Error> {
        let patched = configuration.patch(stored, "caBundle", |client| {
            let bundle = self.corrected(client["caBundle"].as_str().unwrap_or_default())?;
            Some(json!({"caBundle": bundle}))
        });
        patched.await.map(drop)
    }

    /// The bundle to store in place of `bundle`, or None if that one will do. Both are in base64.
    fn corrected(&self, bundle: &str) -> Option<String> {
        let pem = BASE64.decode(bundle.as_bytes()).unwrap_or_default();
        let readable = Certificate::pem_slice_iter(&pem)
            .map_while(Result::ok)
            .filter(|ca| Validity::of(ca).is_ok());
        let (present, mut others): (Vec<_>, Vec<_>) =
            readable.partition(|ca| self.needed.contains(ca));
        let complete = self.needed.iter().all(|ca| present.contains(ca));
        if complete && (self.keep_others || others.is_empty()) {
            return None;
        }
        others.truncate(if self.keep_others { MOST_OLD_CAS } else { 0 });
        Some(encode(self.needed.iter().chain(&others)))
    }
}

/// A `caBundle` value.
pub fn encode<'a>(certificates: impl Iterator<Item = &'a Certificate>) -> String {
    let blocks: Vec<_> = certificates
        .map(|der| Pem::new("CERTIFICATE", der.to_vec()))
        .collect();
    let unix = EncodeConfig::new().set_line_ending(LineEnding::LF);
    BASE64.encode(pem::encode_many_config(&blocks, unix).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ca() -> Certificate {
        rcgen::generate_simple_self_signed([])
            .unwrap()
            .cert
            .der()
            .clone()
    }

    #[test]
    fn a_new_ca_joins_the_old_one_and_later_replaces_it() {
        let (old, new) = (ca(), [ca()]);
        let during = Trust {
            needed: &new,
            keep_others: true,
        };
        let both = during.corrected(&encode([&old].into_iter())).unwrap();
        assert_eq!(both, encode([&new[0], &old].into_iter()));
        assert_eq!(during.corrected(&both), None);

        let after = Trust {
            needed: &new,
            keep_others: false,
        };
        assert_eq!(after.corrected(&both), Some(encode(new.iter())));
        assert_eq!(after.corrected(&encode(new.iter())), None);
    }

    #[test]
    fn an_empty_placeholder_or_damaged_bundle_is_replaced() {
        let needed = [ca()];
        let damaged = encode([Certificate::from(vec![1, 2, 3])].iter());
        for bundle in ["", "Cg==", "not base64", &damaged] {
            let corrected = Trust {
                needed: &needed,
                keep_others: true,
            }
            .corrected(bundle);
            assert_eq!(corrected, Some(encode(needed.iter())), "{bundle}");
        }
    }
}

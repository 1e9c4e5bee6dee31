//! Versions as platforms really spell them.

use std::cmp::Ordering;
use std::fmt;

use smol_str::SmolStr;

/// OpenShift 5.0 is the release after 4.22, and counts as 4.23.
const OPENSHIFT_5_AS_MINOR: u32 = 23;
/// What a release image's tag may end in. Left on, it would read as a pre-release.
const ARCHITECTURES: [&str; 5] = ["-multi", "-x86_64", "-aarch64", "-ppc64le", "-s390x"];
/// After a dash, these start a pre-release. Anything else (`-eks-`, `-gke.`) is a vendor's build.
const PRE_RELEASES: [&str; 5] = ["alpha", "beta", "rc", "ec.", "0."];

/// Inside a build, these come before any number: OKD's `scos.ec.4` leads to `scos.0`.
const EARLY_BUILDS: [&str; 4] = ["alpha", "beta", "ec", "rc"];

/// A Kubernetes or OpenShift version.
///
/// The order is partial: two builds of one patch, such as `+rke2r1` and `+rke2r2`, can differ
/// with neither being later. A missing patch counts as 0.
#[derive(Clone, Debug)]
pub struct Version {
    text: SmolStr,
    major: u32,
    minor: u32,
    /// 0 if it has none. An `Option` would make every cached machine and pool a size larger.
    patch: u32,
    has_patch: bool,
    /// Where the pre-release or build tag starts in `text`.
    suffix_at: u8,
}

impl Version {
    /// Reads `v1.31.4+vmware.2`, `1.31`, or the tag of a release image. Anything else is unknown.
    pub fn parse(text: &str) -> Option<Self> {
        let text = without_image(text.trim())?;
        let digits = text.strip_prefix('v').unwrap_or(text);
        let (numbers, suffix) = digits.split_at(digits.find(['-', '+']).unwrap_or(digits.len()));
        let mut numbers = numbers.split('.').map(|n| n.parse::<u32>().ok());
        let (major, minor) = (numbers.next()??, numbers.next()??);
        let patch = match numbers.next() {
            Some(patch) => Some(patch?),
            None => None,
        };
        let plain = |c: char| c.is_ascii_alphanumeric() || ".-+_".contains(c);
        if numbers.next().is_some() || text.len() > 128 || !suffix.chars().all(plain) {
            return None;
        }
        let suffix_at = u8::try_from(text.len() - suffix.len()).ok()?;
        Some(Self {
            text: text.into(),
            major,
            minor,
            patch: patch.unwrap_or(0),
            has_patch: patch.is_some(),
            suffix_at,
        })
    }

    pub fn major(&self) -> u32 {
        self.major
    }

    pub fn minor(&self) -> u32 {
        self.minor
    }

    /// How many minors this is ahead of `other`; negative when behind. Unknown across majors.
    pub fn minors_ahead_of(&self, other: &Self) -> Option<i64> {
        let ((major, minor), (other_major, other_minor)) = (self.line(), other.line());
        // 4.23 exists beside 5.0, and a move between them is no patch.
        let across_majors = i64::from(self.major) - i64::from(other.major);
        (major == other_major).then(|| match minor == other_minor {
            true => across_majors,
            false => i64::from(minor) - i64::from(other_minor),
        })
    }

    /// The name of the minor that comes `steps` after this one, such as `v1.32` or `5.0`.
    pub fn minor_after(&self, steps: u32) -> String {
        let prefix = if self.text.starts_with('v') { "v" } else { "" };
        match (self.line().0, self.line().1.saturating_add(steps)) {
            (4, minor) if minor >= OPENSHIFT_5_AS_MINOR => {
                format!("{prefix}5.{}", minor - OPENSHIFT_5_AS_MINOR)
            }
            (major, minor) => format!("{prefix}{major}.{minor}"),
        }
    }

    /// How many minors a node at this version may trail its control plane.
    pub fn supported_lag(&self) -> u32 {
        let before_kubernetes_1_25 = matches!(self.line(), (1, ..25) | (3, _) | (4, ..12));
        if before_kubernetes_1_25 { 2 } else { 3 }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether either meets the other, for two that may each be asked for or reported.
    pub fn is_same(&self, other: &Self) -> bool {
        self.is_met_by(other) || other.is_met_by(self)
    }

    /// Whether something that reports `running` runs this version. What either leaves unsaid is
    /// not compared, so `1.31` is met by `v1.31.4-eks-a737599`, and `+k0s.0` by `+k0s`.
    pub fn is_met_by(&self, running: &Self) -> bool {
        let patch_unsaid = !(self.has_patch && running.has_patch);
        let builds_agree = || {
            let [own, other] = [self, running].map(|version| version.build().split_terminator('.'));
            own.zip(other).all(|(own, other)| own == other)
        };
        self.text == running.text
            || (self.major, self.minor) == (running.major, running.minor)
                && (patch_unsaid
                    || self.patch == running.patch
                        && self.pre_release() == running.pre_release()
                        && builds_agree())
    }

    /// The same text, of which only the minor is compared.
    pub fn ignoring_patch(&self) -> Self {
        Self {
            patch: 0,
            has_patch: false,
            ..self.ignoring_build()
        }
    }

    /// The same text, of which the tag is not compared.
    pub fn ignoring_build(&self) -> Self {
        Self {
            suffix_at: u8::try_from(self.text.len()).unwrap_or(self.suffix_at),
            ..self.clone()
        }
    }

    /// Whether this replaces `target` within its minor: a later patch, or a build that is no older.
    pub fn is_later_patch_of(&self, target: &Self) -> bool {
        self.minors_ahead_of(target) == Some(0)
            && matches!(self.partial_cmp(target), Some(Ordering::Greater) | None)
    }

    /// What a machine that was made for this version runs, given what its kubelet says. Its image
    /// may hold another patch or build, and then always will, so only the minor is compared.
    pub fn as_run_by(&self, kubelet: &Self) -> Self {
        if self.line() == kubelet.line() {
            self
        } else {
            kubelet
        }
        .clone()
    }

    /// An order for sorting, which unlike `<` ranks every pair.
    pub fn rank(&self, other: &Self) -> Ordering {
        let key = |v: &Self| (v.line(), v.major, v.patch, v.pre_release().is_empty());
        key(self)
            .cmp(&key(other))
            .then_with(|| identifiers(self.pre_release()).cmp(identifiers(other.pre_release())))
            .then_with(|| identifiers(self.build()).cmp(identifiers(other.build())))
    }

    fn line(&self) -> (u32, u32) {
        match self.major {
            5 => (4, self.minor.saturating_add(OPENSHIFT_5_AS_MINOR)),
            major => (major, self.minor),
        }
    }

    fn suffix(&self) -> &str {
        &self.text[usize::from(self.suffix_at)..]
    }

    fn pre_release(&self) -> &str {
        match self.suffix().strip_prefix('-') {
            Some(tag) if PRE_RELEASES.iter().any(|start| tag.starts_with(start)) => {
                tag.split('+').next().unwrap_or(tag)
            }
            _ => "",
        }
    }

    fn build(&self) -> &str {
        match self.pre_release() {
            "" => self.suffix().get(1..).unwrap_or(""),
            _ => self.suffix().split_once('+').map_or("", |(_, build)| build),
        }
    }
}

impl Version {
    /// Whether two release images are one version, built for different architectures.
    pub fn differs_in_architecture(old: &str, new: &str) -> bool {
        let [before, after] = [old, new].map(|image| {
            let tag = image.split('@').next()?;
            ARCHITECTURES.iter().find(|arch| tag.ends_with(**arch))
        });
        before
            .zip(after)
            .is_some_and(|(before, after)| before != after)
            && Self::parse(old) == Self::parse(new)
    }
}

/// The version part of a text that may be an image reference.
fn without_image(text: &str) -> Option<&str> {
    if !text.contains([':', '/', '@']) {
        return Some(text);
    }
    // A colon before the last slash is a registry's port.
    let name = text.split('@').next()?.rsplit('/').next()?;
    let (_, tag) = name.split_once(':')?;
    Some(
        ARCHITECTURES
            .iter()
            .find_map(|arch| tag.strip_suffix(arch))
            .unwrap_or(tag),
    )
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Early(&'a str),
    Number(u64),
    Word(&'a str),
}

fn identifiers(tag: &str) -> impl Iterator<Item = Identifier<'_>> {
    tag.split(['.', '-'])
        .filter(|part| !part.is_empty())
        .map(|part| match part.parse() {
            Ok(number) => Identifier::Number(number),
            Err(_) if EARLY_BUILDS.contains(&part) => Identifier::Early(part),
            Err(_) => Identifier::Word(part),
        })
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text || self.rank(other).is_eq()
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let release = |v: &Self| (v.major, v.minor, v.patch);
        let only_builds_differ =
            release(self) == release(other) && self.pre_release() == other.pre_release();
        let first_difference = || {
            identifiers(self.build())
                .zip(identifiers(other.build()))
                .find(|(a, b)| a != b)
        };
        let unordered = only_builds_differ
            && matches!(
                first_difference(),
                Some((Identifier::Word(_), Identifier::Word(_)))
            );
        (!unordered).then(|| self.rank(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> serde::Deserialize<'de> for Version {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| serde::de::Error::custom("expected a version"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn v(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn release_images_give_their_tag() {
        for (image, version) in [
            ("registry.example/release:4.15.33-multi", Some("4.15.33")),
            (
                "registry.example:5000/release:4.16.0-rc.3-x86_64",
                Some("4.16.0-rc.3"),
            ),
            (
                "r/release:4.18.0-0.nightly-multi-2024-10-01-120000",
                Some("4.18.0-0.nightly-multi-2024-10-01-120000"),
            ),
            ("r/release:4.15.33@sha256:abc", Some("4.15.33")),
            ("r/release@sha256:abc", None),
            ("registry.example:5000/release", None),
            ("r/release:latest", None),
            ("1", None),
            ("1.2.3.4", None),
            ("v1.2.3+a b", None),
        ] {
            assert_eq!(
                Version::parse(image).map(|v| v.to_string()).as_deref(),
                version,
                "{image}"
            );
        }
    }

    #[test]
    fn later_versions_sort_later() {
        for (earlier, later) in [
            ("v1.9.9", "v1.10.0"),
            ("v1.28.7+vmware.1", "v1.28.7+vmware.2"),
            ("v1.28.7+vmware.9", "v1.28.7+vmware.10"),
            ("v1.21.2-eks-1-21-9", "v1.21.2-eks-1-21-10"),
            ("1.27.2-gke.900", "1.27.2-gke.2100"),
            ("4.17.0-ec.1", "4.17.0-rc.0"),
            ("4.16.0-rc.3", "4.16.0"),
            ("4.22.9", "5.0.0"),
            ("4.17.0-okd-scos.ec.4", "4.17.0-okd-scos.ec.10"),
            ("4.17.0-okd-scos.ec.4", "4.17.0-okd-scos.0"),
            ("4.16.0-0.okd-scos-2024-09-24-151747", "4.16.0-okd-scos.1"),
        ] {
            assert!(v(earlier) < v(later), "{earlier} < {later}");
        }
        assert_eq!(v("1.31"), v("v1.31.0"));
        assert_eq!(v("v1.30.4+rke2r1").partial_cmp(&v("v1.30.4+rke2r2")), None);
    }

    #[test]
    fn openshift_5_follows_4_22() {
        assert_eq!(v("5.0.1").minors_ahead_of(&v("4.22.3")), Some(1));
        assert_eq!(v("5.0.1").minors_ahead_of(&v("1.30.0")), None);
        assert_eq!(v("4.22.3").minor_after(1), "5.0");
        assert_eq!(v("5.0.1").minors_ahead_of(&v("4.23.9")), Some(1));
        assert!(v("4.23.9") < v("5.0.1") && !v("4.23.1").is_met_by(&v("5.0.1")));
        assert_eq!(v("v1.31.3").minor_after(2), "v1.33");
    }

    #[test]
    fn what_a_version_leaves_unsaid_is_not_compared() {
        assert!(v("1.31").is_met_by(&v("v1.31.4-eks-a737599")));
        assert!(v("v1.31.4").is_met_by(&v("v1.31.4-eks-a737599")));
        assert!(v("v1.31.4+k3s1").is_met_by(&v("v1.31.4-k3s1")));
        assert!(!v("v1.28.7+vmware.2").is_met_by(&v("v1.28.7+vmware.1")));
        assert!(!v("4.16.0").is_met_by(&v("4.16.0-rc.3")));
        assert!(v("v1.32.4+k0s.0").is_met_by(&v("v1.32.4+k0s")));
        assert!(v("v1.32.4+rke2r1").is_met_by(&v("v1.32.4")));
        assert!(!v("v1.32.4+k0s.1").is_met_by(&v("v1.32.4+k0s.0")));
        assert!(!v("v1.28.7+vmware.1").is_met_by(&v("v1.28.7+vmware.1-fips.1")));
    }

    #[test]
    fn a_part_that_is_ignored_is_still_shown() {
        let (eks, gke) = (v("v1.32.9-eks-113cf36"), v("1.32.4-gke.1100"));
        assert!(v("v1.32.0").is_met_by(&eks.ignoring_patch()));
        assert!(!v("v1.33.0").is_met_by(&eks.ignoring_patch()));
        assert!(v("1.32.4-gke.1200").is_met_by(&gke.ignoring_build()));
        assert!(!v("1.32.5").is_met_by(&gke.ignoring_build()));
        assert_eq!(eks.ignoring_patch().to_string(), "v1.32.9-eks-113cf36");
    }
}

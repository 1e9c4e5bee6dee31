//! Which cluster of the fleet is the one that stores it.

use super::View;
use crate::facts::Facts;

impl<'a> View<'a> {
    pub fn local_cluster(&self) -> Option<&'a Facts> {
        self.get(self.fleet.local_clusters.first()?)
    }
}

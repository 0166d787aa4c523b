"""Where manifests come from: a repository at any commit, the packs that we ship, and imported packs."""

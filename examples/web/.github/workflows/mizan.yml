name: Mizan

on:
  pull_request:
    # The label mizan:accept lets a pull request loosen a gate, and mizan:accept-regression lets it regress.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  # Pull requests start from the judgements that the default branch has cached.
  push:
    branches: [main, master]

permissions: {}

concurrency:
  group: mizan-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  judge:
    name: Judge
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # the comment
      checks: write # the check and its annotations
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # A placeholder: name the repository that holds your copy of the Action, best at a full commit hash.
      - uses: OWNER/mizan-action@v1 # zizmor: ignore[unpinned-uses]
        with:
          history: none # keeping one needs contents: write

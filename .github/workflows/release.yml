name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

jobs:
  build:
    name: Test and build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'import mizan_action; print(mizan_action.__version__)')"
      - run: make lint test quality
      - run: .venv/bin/uv build
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: dist/mizan_action-*
          if-no-files-found: error

  # Apart from the build, so that no dependency runs with a token that can write.
  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-latest
    permissions:
      actions: read # the built files
      contents: write # the release and the major tag
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - run: gh run download "$GITHUB_RUN_ID" --name dist --dir dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
      - name: Move the major tag, which workflows use
        run: |
          major=${GITHUB_REF_NAME%%.*}
          tags=$(gh api --paginate "repos/$GH_REPO/git/matching-refs/tags/$major." --jq '.[].ref')
          highest=$(grep -E '/v[0-9]+\.[0-9]+\.[0-9]+$' <<<"$tags" | sort --version-sort | tail -n 1)
          if [ "$highest" != "$GITHUB_REF" ]; then
            echo "$major stays, because the highest version is $highest."
            exit 0
          fi
          gh api --method PATCH "repos/$GH_REPO/git/refs/tags/$major" -f sha="$GITHUB_SHA" -F force=true ||
            gh api "repos/$GH_REPO/git/refs" -f ref="refs/tags/$major" -f sha="$GITHUB_SHA"

name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read
  packages: write

jobs:
  packages:
    runs-on: ubuntu-latest
    env:
      CROSSPLANE_CLI_VERSION: v2.5.0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: docker/setup-buildx-action@v4

      - name: Check that the tag is the version in package.json
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"

      - name: Test
        run: npm ci && npm test

      - name: Install the Crossplane CLI
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/crossplane" \
            "https://cli.crossplane.io/stable/$CROSSPLANE_CLI_VERSION/bin/linux_amd64/crossplane"
          chmod +x "$RUNNER_TEMP/crossplane"
          echo "CROSSPLANE_CLI=$RUNNER_TEMP/crossplane" >> "$GITHUB_ENV"

      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Build and push both packages, for amd64 and arm64
        run: npm run xpkg -- --registry "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" --push

      - uses: actions/upload-artifact@v6
        with:
          name: install
          path: build/xpkg/install

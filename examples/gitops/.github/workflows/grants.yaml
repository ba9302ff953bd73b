name: grants

# Make `check` a required status, and require branches to be up to date before they merge.
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      # Set the variable SERVICEGRANT_PACKAGE to your copy, pinned: git+https://<host>/<repository>.git#<commit>
      # It is installed outside the checkout, where the pull request's own .npmrc has no say.
      - name: Install servicegrant
        working-directory: ${{ runner.temp }}
        env:
          PACKAGE: ${{ vars.SERVICEGRANT_PACKAGE }}
        run: |
          npm install --prefix . "${PACKAGE:?set the repository variable SERVICEGRANT_PACKAGE}"
          echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Check
        run: servicegrant check . --base .base --format github

      # It cannot run on a base with a broken ceiling, which must not block the change that repairs it.
      - name: Show the access gained and lost
        id: diff
        if: ${{ !cancelled() }}
        continue-on-error: true
        run: servicegrant diff .base . --format markdown | tee "$RUNNER_TEMP/access.md" >> "$GITHUB_STEP_SUMMARY"
        shell: bash

      # A fork's token cannot comment, so its reviewers read the job summary.
      - name: Comment
        if: ${{ !cancelled() && steps.diff.outcome == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/access.md"

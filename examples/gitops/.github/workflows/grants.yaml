name: grants

# Make `check` a required status. Leave out path filters: a required job that is skipped never reports.
on: [pull_request, merge_group]

permissions:
  contents: read
  pull-requests: write

# An older run must not write its comment over a newer one's.
concurrency:
  group: grants-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # Name your copy of this project, at a commit that you have reviewed.
      - uses: example/function-servicegrant@COMMIT

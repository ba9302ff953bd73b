name: ServiceGrant gate
description: Check the ServiceGrants of a pull request, and comment with the access that it gains and loses.
branding: { icon: shield, color: blue }

inputs:
  root:
    description: The gitops directory, or a directory that holds gitops/.
    default: .
  strict:
    description: Fail on warnings too.
    default: 'false'
  policies:
    description: Sources of hand-written policies to review, one to a line.
    default: ''
  workloads:
    description: Sources of workloads to check the grants against, one to a line.
    default: ''
  flows:
    description: Hubble logs, one to a line. The comment lists the calls in them that the change cuts.
    default: ''
  sarif-file:
    description: Where to write the findings as SARIF too.
    default: ''
  upload-sarif:
    description: Upload that file to code scanning, which needs write access to security events.
    default: 'true'
  comment:
    description: Keep one comment on the pull request up to date.
    default: 'true'
  token:
    description: The token to comment with. It needs write access to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # Into a directory of its own, since a checkout empties its place, and an earlier step may have rendered files.
    - uses: actions/checkout@v5
      with:
        path: .servicegrant-checkout
        # A pull request's base is the merge commit's parent. A queue that rebases can put its own further back.
        fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
        persist-credentials: false

    - id: checkout
      name: Move the checkout out of the workspace
      shell: bash
      run: |
        directory=$(mktemp -d "$RUNNER_TEMP/servicegrant.XXXXXX")/repository
        mv .servicegrant-checkout "$directory"
        echo "directory=$directory" >> "$GITHUB_OUTPUT"

    - uses: actions/setup-node@v5
      with:
        node-version: 24
        package-manager-cache: false

    # In the action's own directory, where the pull request's .npmrc has no say.
    - name: Build
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/build.js

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ steps.checkout.outputs.directory }}
      env:
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_POLICIES: ${{ inputs.policies }}
        INPUT_WORKLOADS: ${{ inputs.workloads }}
        INPUT_FLOWS: ${{ inputs.flows }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/scripts/action/main.js"

    # A job with no right to upload still gets its verdict.
    - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      continue-on-error: true
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        checkout_path: ${{ steps.checkout.outputs.directory }}
        category: servicegrant/${{ inputs.root }}

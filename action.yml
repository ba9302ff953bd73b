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
  comment:
    description: Keep one comment on the pull request up to date.
    default: 'true'
  token:
    description: The token to comment with. It needs write access to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/checkout@v4
      with:
        # A pull request's base is the merge commit's parent. A queue that rebases can put its own further back.
        fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
        persist-credentials: false
        # An earlier step may have rendered policies or workloads.
        clean: false

    - uses: actions/setup-node@v4
      with:
        node-version: 24

    # In the action's own directory, where the pull request's .npmrc has no say.
    - name: Build
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/build.js

    - name: Check
      shell: bash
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

name: verigate
description: Run a repository's checks in a sandbox with no network, and sign what passed.
branding: {icon: shield, color: green}

inputs:
  mode:
    description: >-
      "run"; "auto" to accept a trusted signer's receipt from the notes, and run if there is none;
      or "verify" to accept or reject receipts without running anything
    default: run
  matrix:
    description: The matrix file (default is the nearest verigate.yml)
  matrix-from:
    description: A trusted commit to take the matrix from, such as a pull request's base
  working-directory:
    description: Where to start
    default: .
  checks:
    description: The names of the checks to run or require, separated by commas (default is all)
  shard:
    description: The part of the matrix to run, such as 1/3
  key:
    description: The signing key. If it is empty, as on a fork, a key for this machine is made
  public-key:
    description: For "verify", Ed25519 public keys to verify with
  max-age:
    description: For "auto" and "verify", how long ago a receipt's run may have ended, such as 7d
  receipts:
    description: For "verify", receipts or wildcards, one to a line; or "notes" for the commit's notes
  clean:
    description: '"true" to run in a private checkout; for "verify", to accept no other run'
    default: 'false'
  setup:
    description: '"true" to run the set-up steps that are due first, with the network'
    default: 'false'
  cache:
    description: >-
      "true" to run only the checks whose inputs changed, keeping passes in GitHub's cache. It needs a key
    default: 'false'
  commit:
    description: A commit to verify or, with "clean" or "merge", to check instead of the checked-out files
  merge:
    description: A base, such as origin/main, whose merge with the commit is checked. It needs fetch-depth 0
  staged:
    description: '"true" to check the index'
    default: 'false'
  profile:
    description: ci, filtered or development
  backend:
    description: auto, namespaces, landlock or none
  out:
    description: The output folder (default is .verigate)
  allow-dirty:
    description: '"true" to run with uncommitted changes'
    default: 'false'
  quiet:
    description: >-
      "true" to print only the end of each failing check's output, and the verdict
    default: 'false'
  archive-url:
    description: A verigate tarball to use if none is installed, instead of the action's own release
  archive-sha256:
    description: That tarball's SHA-256
  apparmor:
    description: >-
      Whether to install an AppArmor profile for the gate where namespaces are restricted:
      "true", "false", or "auto" for GitHub-hosted runners only
    default: auto

outputs:
  result:
    description: >-
      passed, failed or invalid if the checks ran; accepted if a receipt stood in for them, or for "verify" rejected;
      error if there is no verdict
    value: ${{ steps.gate.outputs.result || 'error' }}
  fingerprint:
    description: The workspace's fingerprint
    value: ${{ steps.gate.outputs.fingerprint }}
  receipt:
    description: The path of receipt.json
    value: ${{ steps.gate.outputs.receipt }}
  junit:
    description: The path of junit.xml
    value: ${{ steps.gate.outputs.junit }}
  flaky:
    description: The checks that passed only on a later try, separated by commas
    value: ${{ steps.gate.outputs.flaky }}
  allowed-failures:
    description: The checks that did not pass and were allowed to fail, separated by commas
    value: ${{ steps.gate.outputs.allowed-failures }}
  signer:
    description: The listed signers whose receipts were accepted, separated by commas
    value: ${{ steps.gate.outputs.signer }}
  signed-at:
    description: When the earliest of those runs ended, in UTC
    value: ${{ steps.gate.outputs.signed-at }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        GATE_ARCHIVE_URL: ${{ inputs.archive-url }}
        GATE_ARCHIVE_SHA256: ${{ inputs.archive-sha256 }}
        GATE_SERVER: ${{ github.server_url }}
        # In a composite action, this has its value only in `env`.
        GATE_REPOSITORY: ${{ github.action_repository }}
        GATE_APPARMOR: ${{ inputs.mode == 'verify' && 'false' || inputs.apparmor }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/github/install.sh"
    # actions/cache is called through a local action, so that only a job that uses it fetches it.
    - id: cache
      shell: bash
      env:
        GATE_CACHE: ${{ inputs.mode != 'verify' && inputs.cache || 'false' }}
        GATE_HAS_KEY: ${{ inputs.key != '' }}
        # A saved cache cannot be added to, so jobs that run side by side need one each.
        GATE_SCOPE: >-
          ${{ github.job }} ${{ toJSON(matrix) }} ${{ runner.os }} ${{ runner.arch }} ${{ inputs.shard }}
          ${{ inputs.working-directory }} ${{ inputs.matrix }} ${{ inputs.checks }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/github/cache.sh"
    - id: restore
      if: steps.cache.outputs.prefix != ''
      uses: ./.verigate-cache/action
      with:
        step: restore
        key: ${{ steps.cache.outputs.prefix }}
    - id: gate
      shell: bash
      env:
        GATE_PROGRAM: ${{ steps.install.outputs.program }}
        GATE_MODE: ${{ inputs.mode }}
        GATE_MATRIX: ${{ inputs.matrix }}
        GATE_MATRIX_FROM: ${{ inputs.matrix-from }}
        GATE_MAX_AGE: ${{ inputs.max-age }}
        GATE_TARGET: ${{ github.event.pull_request.base.ref || github.base_ref || github.event.merge_group.base_ref }}
        # A workflow may check a fork out, whose branches its author can write.
        GATE_BASE_OF_FORK: >-
          ${{ github.event.pull_request.head.repo.id != github.event.pull_request.base.repo.id
          && github.event.pull_request.base.sha || '' }}
        GATE_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        GATE_PUSHED: ${{ github.event_name == 'push' && github.ref || '' }}
        GATE_BEFORE: ${{ github.event.before }}
        GATE_DIRECTORY: ${{ inputs.working-directory }}
        GATE_CHECKS: ${{ inputs.checks }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_KEY: ${{ inputs.key }}
        GATE_PUBLIC_KEY: ${{ inputs.public-key }}
        GATE_RECEIPTS: ${{ inputs.receipts }}
        GATE_CLEAN: ${{ inputs.clean }}
        GATE_SETUP: ${{ inputs.setup }}
        GATE_CACHE_FOLDER: ${{ steps.cache.outputs.folder }}
        GATE_COMMIT: ${{ inputs.commit }}
        GATE_MERGE: ${{ inputs.merge }}
        GATE_STAGED: ${{ inputs.staged }}
        GATE_PROFILE: ${{ inputs.profile }}
        GATE_BACKEND: ${{ inputs.backend }}
        GATE_OUT: ${{ inputs.out }}
        GATE_QUIET: ${{ inputs.quiet }}
        GATE_ALLOW_DIRTY: ${{ inputs.allow-dirty }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/github/run.sh"
    # After a failure too, since that withdraws a pass.
    - id: earned
      if: always() && steps.cache.outputs.prefix != ''
      shell: bash
      env:
        GATE_CACHE: 'true'
        GATE_PREFIX: ${{ steps.cache.outputs.prefix }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/github/cache.sh"
    - if: always() && steps.earned.outputs.key != '' && steps.earned.outputs.key != steps.restore.outputs.key
      uses: ./.verigate-cache/action
      with:
        step: save
        key: ${{ steps.earned.outputs.key }}

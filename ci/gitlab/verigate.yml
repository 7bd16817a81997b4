# A job that runs the gate. Its image must have verigate and your toolchain: see the Dockerfile.
# The signing key comes from the CI/CD variable VERIGATE_KEY, if there is one.
spec:
  inputs:
    job: {default: verigate, description: The job's name}
    stage: {default: test}
    mode: {default: run, options: [run, auto, verify]}
    matrix: {default: '', description: The matrix file}
    matrix-from: {default: '', description: A trusted commit to take the matrix from}
    max-age: {default: '', description: "For auto and verify, how long ago a receipt's run may have ended, such as 7d"}
    directory: {default: ., description: Where to start}
    checks: {default: '', description: 'The checks to run or require, separated by commas'}
    shard: {default: false, type: boolean, description: Share the checks among the job's parallel copies}
    clean: {default: false, type: boolean, description: 'Run in a private checkout, or accept no other run'}
    setup: {default: false, type: boolean, description: 'First run the set-up steps that are due, with the network'}
    cache: {default: false, type: boolean, description: "Run only the checks whose inputs changed, keeping passes in GitLab's cache"}
    commit: {default: '', description: A commit to check or verify instead of the checked-out one}
    merge: {default: '', description: 'A base, such as origin/main, whose merge with the commit is checked'}
    staged: {default: false, type: boolean, description: Check the index}
    quiet: {default: false, type: boolean, description: "Print only the end of each failing check's output, and the verdict"}
    profile: {default: '', options: ['', ci, filtered, development]}
    backend: {default: auto, options: [auto, namespaces, landlock, none]}
    out: {default: .verigate, description: "The output folder, from the project's root"}
---
# A job that names a cache loses the pipeline's default one, so only one that asks for it does.
.verigate-cache-false:
  variables: {GATE_CACHE: ''}
.verigate-cache-true:
  variables: {GATE_CACHE: .verigate-cache}
  cache:
    # Parallel jobs have names of their own, so no shard overwrites another's passes.
    key: verigate-$CI_JOB_NAME_SLUG
    paths: [.verigate-cache]
    when: always # A failure withdraws a pass.

"$[[ inputs.job ]]":
  extends: .verigate-cache-$[[ inputs.cache ]]
  stage: $[[ inputs.stage ]]
  # Inputs travel as variables, so that none is read as shell text.
  variables:
    GATE_MODE: $[[ inputs.mode ]]
    GATE_MATRIX: $[[ inputs.matrix ]]
    GATE_MATRIX_FROM: $[[ inputs.matrix-from ]]
    GATE_MAX_AGE: $[[ inputs.max-age ]]
    GATE_DIRECTORY: $[[ inputs.directory ]]
    GATE_CHECKS: $[[ inputs.checks ]]
    GATE_SHARD: shard-$[[ inputs.shard ]]
    GATE_CLEAN: clean-$[[ inputs.clean ]]
    GATE_SETUP: setup-$[[ inputs.setup ]]
    GATE_COMMIT: $[[ inputs.commit ]]
    GATE_MERGE: $[[ inputs.merge ]]
    GATE_STAGED: staged-$[[ inputs.staged ]]
    GATE_QUIET: quiet-$[[ inputs.quiet ]]
    GATE_PROFILE: $[[ inputs.profile ]]
    GATE_BACKEND: $[[ inputs.backend ]]
    GATE_OUT: $[[ inputs.out ]]
    # A verify job is handed the reports of the runs, and GitLab would count their tests again.
    GATE_REPORTS_run: $[[ inputs.out ]]
    GATE_REPORTS_auto: $[[ inputs.out ]]
    GATE_REPORTS_verify: $[[ inputs.out ]]/no-reports
  script:
    - |
      out=$PWD/$GATE_OUT
      set -- "$GATE_MODE" -C "$GATE_DIRECTORY"
      if [ -n "${GATE_MATRIX:-}" ]; then set -- "$@" -f "$GATE_MATRIX"; fi
      if [ -n "${GATE_MATRIX_FROM:-}" ]; then set -- "$@" --matrix-from "$GATE_MATRIX_FROM"; fi
      if [ -n "${GATE_CHECKS:-}" ]; then set -- "$@" --only "$GATE_CHECKS"; fi
      if [ -n "${GATE_PROFILE:-}" ]; then set -- "$@" --profile "$GATE_PROFILE"; fi
      if [ "$GATE_CLEAN" = clean-true ]; then set -- "$@" --clean; fi
      if [ "$GATE_MODE" != run ] && [ -n "${GATE_MAX_AGE:-}" ]; then set -- "$@" --max-age "$GATE_MAX_AGE"; fi
      # The commits whose matrix must list a signer. In a fork's own pipeline, the remote has none that count.
      if [ "$GATE_MODE" = auto ] && [ "${CI_MERGE_REQUEST_PROJECT_ID:-${CI_PROJECT_ID:-}}" = "${CI_PROJECT_ID:-}" ]; then
        if [ -n "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-}" ]; then
          set -- "$@" --base "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        elif [ -z "${GATE_MATRIX_FROM:-}" ]; then
          set -- "$@" --base "refs/heads/$CI_DEFAULT_BRANCH"
        fi
        if [ "${CI_PIPELINE_SOURCE:-} ${CI_COMMIT_BRANCH:-}" = "push $CI_DEFAULT_BRANCH" ] && [ -n "${CI_COMMIT_BEFORE_SHA:-}" ]; then
          set -- "$@" --base "$CI_COMMIT_BEFORE_SHA"
        fi
      fi
      if [ "$GATE_MODE" != verify ]; then
        if [ "$GATE_SETUP" = setup-true ]; then set -- "$@" --setup; fi
        if [ -n "${GATE_CACHE:-}" ]; then set -- "$@" --reuse --cache "$PWD/$GATE_CACHE"; fi
        if [ "$GATE_QUIET" = quiet-true ]; then set -- "$@" --quiet; fi
        if [ "$GATE_STAGED" = staged-true ]; then set -- "$@" --staged; fi
        if [ -n "${GATE_COMMIT:-}" ]; then set -- "$@" --commit "$GATE_COMMIT"; fi
        if [ -n "${GATE_MERGE:-}" ]; then set -- "$@" --merge "$GATE_MERGE"; fi
      fi
      if [ "$GATE_MODE" = verify ]; then
        set -- "$@" --out "$out" --commit "${GATE_COMMIT:-HEAD}"
        for receipt in "$out"/receipt.json "$out"/*/receipt.json; do
          if [ -e "$receipt" ]; then set -- "$@" "$receipt"; fi
        done
      elif [ -n "${CI_NODE_INDEX:-}" ]; then
        if [ "$GATE_SHARD" = shard-true ]; then set -- "$@" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"; fi
        set -- "$@" --sandbox "$GATE_BACKEND" --out "$out/$CI_NODE_INDEX"
      else
        set -- "$@" --dotenv --sandbox "$GATE_BACKEND" --out "$out"
      fi
      verigate "$@"
  artifacts:
    when: always
    paths: ["$[[ inputs.out ]]"]
    reports:
      junit:
        - ${GATE_REPORTS_$[[ inputs.mode ]]}/junit.xml
        - ${GATE_REPORTS_$[[ inputs.mode ]]}/*/junit.xml
      dotenv: "$[[ inputs.out ]]/verigate.env"

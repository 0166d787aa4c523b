name: Mizan
description: Validate packs of LLM-judge templates, run the eval sets, and post a scorecard on the pull request.
branding:
  icon: check-square
  color: green

inputs:
  path:
    description: The folder that holds packs/ and evalsets/.
    default: .
  sets:
    description: Eval sets to run, by id or path, separated by commas or new lines. All of them by default.
    default: ""
  tags:
    description: Judge only the cases with one of these tags, separated by commas or new lines.
    default: ""
  model:
    description: The judge, in place of the one that the manifests name.
    default: ""
  validate-only:
    description: Set to true to validate the manifests and cases, and call no judge.
    default: "false"
  no-cache:
    description: Set to true to answer and judge every case afresh, and keep nothing.
    default: "false"
  max-calls:
    description: Stop as INCOMPLETE after this many judge calls.
    default: ""
  max-cost:
    description: Stop as INCOMPLETE at this cost, in US dollars.
    default: ""
  comment-key:
    description: Names this use's comment, check, artifact and cache. Give each use in a repository its own.
    default: ""
  pull-request:
    description: On workflow_dispatch, the number of a pull request whose manifests are to be judged.
    default: ""
  commit:
    description: With pull-request, the full hash of the commit that you reviewed.
    default: ""
  history:
    description: What the default branch's runs add to the branch mizan-results. One of scores, text and none.
    default: scores
  accept-drift:
    description: Set to true in a nightly run to take the drifted scores as the new level.
    default: "false"
  batch:
    description: Set to true to submit Vertex AI's calls as a batch job, which a later run collects.
    default: "false"
  plan-shards:
    description: Judge nothing, and output the shards that the run needs, at most this many.
    default: ""
  calls-per-shard:
    description: With plan-shards, one shard for each so many calls that the cache cannot answer. 5000 by default.
    default: ""
  shard:
    description: Judge only this part of the cases, such as 2/4, and upload it for the merge. Nothing is posted.
    default: ""
  merge-shards:
    description: The number of shards to download and merge. Their verdict is posted as a whole run's is.
    default: ""
  token:
    description: The token that posts, fetches the base and writes the history.
    default: ${{ github.token }}

outputs:
  verdict:
    description: PASSED, FAILED, INCOMPLETE or SKIPPED.
    value: ${{ steps.mizan.outputs.verdict }}
  score:
    description: The eval set's score. Empty unless exactly one set has a score.
    value: ${{ steps.mizan.outputs.score }}
  run-folder:
    description: The folder with run.json, judgements.jsonl, scorecard.md, report.html and junit.xml.
    value: ${{ steps.mizan.outputs.run-folder }}
  shards:
    description: With plan-shards, a JSON list for a matrix, such as ["1/2", "2/2"]. An empty list if one job will do.
    value: ${{ steps.mizan.outputs.shards }}
  shard-count:
    description: With plan-shards, the value for merge-shards. Empty if one job will do.
    value: ${{ steps.mizan.outputs.shard-count }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.12"
        update-environment: false

    - id: plan
      name: Choose what to install and restore
      shell: bash
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_FOLDER: ${{ inputs.path }}
        ACTION_SETS: ${{ inputs.sets }}
        ACTION_TAGS: ${{ inputs.tags }}
        ACTION_MODEL: ${{ inputs.model }}
        ACTION_VALIDATE_ONLY: ${{ inputs.validate-only }}
        ACTION_NO_CACHE: ${{ inputs.no-cache }}
        ACTION_MAX_CALLS: ${{ inputs.max-calls }}
        ACTION_MAX_COST: ${{ inputs.max-cost }}
        ACTION_COMMENT_KEY: ${{ inputs.comment-key }}
        ACTION_PULL_REQUEST: ${{ inputs.pull-request }}
        ACTION_COMMIT: ${{ inputs.commit }}
        ACTION_HISTORY: ${{ inputs.history }}
        ACTION_ACCEPT_DRIFT: ${{ inputs.accept-drift }}
        ACTION_BATCH: ${{ inputs.batch }}
        ACTION_PLAN_SHARDS: ${{ inputs.plan-shards }}
        ACTION_CALLS_PER_SHARD: ${{ inputs.calls-per-shard }}
        ACTION_SHARD: ${{ inputs.shard }}
        ACTION_MERGE_SHARDS: ${{ inputs.merge-shards }}
      run: bash "$GITHUB_ACTION_PATH/action/step.sh" plan

    - id: packages
      name: Restore the packages
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.environment }}
        key: ${{ steps.plan.outputs.environment-key }}

    - id: model
      name: Restore the embedded judge
      if: steps.plan.outputs.models != ''
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.models }}
        key: ${{ steps.plan.outputs.models-prefix }}
        restore-keys: ${{ steps.plan.outputs.models-prefix }}

    - name: Restore the judgements and imported packs
      if: steps.plan.outputs.results != ''
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.results }}
        key: ${{ steps.plan.outputs.results-prefix }}
        restore-keys: ${{ steps.plan.outputs.results-prefix }}

    - name: Download the shards
      if: steps.plan.outputs.shard-artifacts != ''
      # The merge says which are missing.
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.plan.outputs.shard-artifacts }}
        path: ${{ steps.plan.outputs.shards-folder }}

    - id: install
      name: Install the locked packages
      shell: bash
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_PLAN: ${{ toJSON(steps.plan.outputs) }}
      run: bash "$GITHUB_ACTION_PATH/action/step.sh" install

    - id: mizan
      name: Run Mizan
      shell: bash
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_PLAN: ${{ toJSON(steps.plan.outputs) }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: exec bash "$GITHUB_ACTION_PATH/action/step.sh" run

    - id: changed
      name: Find what is worth saving
      if: always() && steps.install.outcome == 'success'
      shell: bash
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_PLAN: ${{ toJSON(steps.plan.outputs) }}
      run: bash "$GITHUB_ACTION_PATH/action/step.sh" keys

    - name: Save the judgements and imported packs
      # Of a sharded run's jobs, only the merge has every judgement.
      if: >-
        always() && steps.plan.outputs.saves != '' &&
        steps.changed.outputs.results-key != '' && inputs.plan-shards == '' && inputs.shard == ''
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.results }}
        key: ${{ steps.changed.outputs.results-key }}

    - name: Upload the run folder
      if: always() && steps.mizan.outputs.artifact != ''
      # A full quota, or a server without this version of artifacts, is not the gate's verdict.
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.mizan.outputs.artifact }}
        path: ${{ steps.mizan.outputs.run-folder }}
        if-no-files-found: ignore
        overwrite: true

    - name: Upload the shard
      if: always() && steps.plan.outputs.shard-artifact != '' && steps.mizan.outputs.run-folder != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.plan.outputs.shard-artifact }}
        path: ${{ steps.mizan.outputs.run-folder }}
        if-no-files-found: ignore
        overwrite: true
        retention-days: 7

    # After the run, so that the bytecode of what it imported is kept too.
    - name: Save the packages
      if: >-
        always() && steps.plan.outputs.saves != '' &&
        steps.install.outcome == 'success' && steps.packages.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.environment }}
        key: ${{ steps.plan.outputs.environment-key }}

    - name: Save the embedded judge
      if: >-
        always() && steps.plan.outputs.saves != '' && steps.changed.outputs.models-key != '' &&
        steps.changed.outputs.models-key != steps.model.outputs.cache-matched-key
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.models }}
        key: ${{ steps.changed.outputs.models-key }}

# Gates a pull request on a self-hosted GPU runner. Copy it to .github/workflows/dotbench.yml.
#
# The job fails on a slowdown, lost accuracy or a wrong result (status 1), and when the evidence is
# too thin to pass, as on a GPU that something else is using (status 3).
#
# A pull request runs its own code on the runner. In a public repository, require approval of
# workflows from forks.
name: dotbench

on: pull_request

permissions:
  contents: read

concurrency:
  group: dotbench-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    env:
      OUT: reports/pull-request
    steps:
      # This checks out the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Compare with the base
        run: ./run_bench.sh --against HEAD^ --suite gate --out "$OUT"

      - name: Show the verdicts
        if: ${{ !cancelled() }}
        run: |
          if [ -e "$OUT/comparison.md" ]; then cat "$OUT/comparison.md" >>"$GITHUB_STEP_SUMMARY"; fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dotbench
          path: ${{ env.OUT }}

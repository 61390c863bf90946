# Copy to .github/workflows. It judges every pull request that raises a provider or a module, and comments the report.
name: Rehearse the upgrade
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  rehearse:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # Here: install tfmux and your engine, log in to the backend, and get read-only cloud credentials.
      - name: Rehearse
        run: |
          status=0
          tfmux upgrade --since "$BASE" --dry-run --markdown > "$RUNNER_TEMP/report.md" || status=$?
          echo "STATUS=$status" >> "$GITHUB_ENV"
      - name: Comment
        # A pull request that raises nothing gets no comment.
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          if [ -s "$RUNNER_TEMP/report.md" ] && ! grep -q '^## .*nothing was raised' "$RUNNER_TEMP/report.md"; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/report.md" --edit-last --create-if-none
          fi
      - name: Pass only what was proven
        run: exit "$STATUS"

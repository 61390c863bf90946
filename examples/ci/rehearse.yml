# Copy to .github/workflows. It comments on a pull request that changes the manifest's version of a provider.
name: Rehearse the upgrade
on:
  pull_request:
    paths: [tfmux.yaml]
permissions:
  contents: read
  pull-requests: write
jobs:
  rehearse:
    runs-on: ubuntu-latest
    env:
      PROVIDER: aws
      SITES: --all-stacks # or: --root envs/dev --root envs/prod
    steps:
      - uses: actions/checkout@v4
      # Here: install tfmux and your engine, log in to the backend, and get read-only cloud credentials.
      - name: Rehearse
        run: |
          status=0
          tfmux upgrade "$PROVIDER" $SITES --dry-run --markdown > report.md || status=$?
          echo "STATUS=$status" >> "$GITHUB_ENV"
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          if [ -s report.md ]; then
            gh pr comment "$NUMBER" --body-file report.md --edit-last --create-if-none
          fi
          # 2 means that something is held back, which the comment explains.
          [ "$STATUS" != 1 ]

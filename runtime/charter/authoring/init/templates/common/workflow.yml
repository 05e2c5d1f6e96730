# On GitHub, this checks the domain at every change. It needs no model. Any other CI can run the same commands.
name: charter
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set the repository variable CHARTER_SOURCE to where Charter is: git+https://... or a wheel's address.
      - run: pip install "charter-agents @ ${CHARTER_SOURCE:?}"
        env:
          CHARTER_SOURCE: ${{ vars.CHARTER_SOURCE }}
      - run: charter fmt --check $name.charter
      - run: charter check policy.yaml
      - run: charter test $name.charter
      - run: charter eval policy.yaml --dry-run

name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:12
      # The wire tests make network namespaces, and are skipped where they cannot.
      options: --privileged
    steps:
      # Without git in the container, the checkout would be an archive, which lint cannot list.
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev test
      - run: ./dev lint

# For .github/workflows/. It checks every MPI job of a CMake project's tests, and shows the findings
# in pull requests. Set the variable RMACHECK_DEB to the address where you keep the package.
name: rmacheck
on: [push, pull_request]
permissions:
  actions: read
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install
        env:
          RMACHECK_DEB: ${{ vars.RMACHECK_DEB }}
        run: |
          apt-get update
          apt-get install -y ca-certificates cmake curl g++ git libmpich-dev make
          curl -fsSL -o /tmp/rmacheck.deb "$RMACHECK_DEB"
          apt-get install -y /tmp/rmacheck.deb
      - uses: actions/checkout@v5
      - name: Build
        env:
          CC: rmacheck-mpicc
          CXX: rmacheck-mpicxx
        run: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
      - name: Check
        run: >
          rmacheck run --timeout 1800 --sarif rmacheck.sarif --html rmacheck.html
          -- ctest --test-dir build
      - if: ${{ !cancelled() && hashFiles('rmacheck.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: rmacheck.sarif
          category: rmacheck
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: rmacheck
          path: rmacheck.html

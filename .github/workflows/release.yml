# Builds and tries the wheel and the .deb packages. A pushed tag vVERSION publishes them as a release.
# A run that is started by hand only keeps them as artifacts.
name: Release
on:
  push:
    tags: ['v*']
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that a tag is the version in CMakeLists.txt
        id: read
        run: |
          version=$(sed -n 's/^project(gpubench VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
          if [[ $GITHUB_REF == refs/tags/* && $GITHUB_REF != "refs/tags/v${version:?}" ]]; then
            echo "The tag is ${GITHUB_REF#refs/tags/}, but CMakeLists.txt has $version. Make them agree." >&2
            exit 1
          fi
          echo "version=${version:?}" >>"$GITHUB_OUTPUT"

  wheel:
    needs: version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      - run: PATH=$RUNNER_TEMP/micromamba:$PATH deploy/wheel.sh
      - uses: actions/upload-artifact@v6
        with:
          name: wheel
          path: build/wheel/*.whl
          if-no-files-found: error

  # This job has the oldest Python that the wheel allows, and neither the checkout nor the build's libraries.
  try-wheel:
    needs: [version, wheel]
    runs-on: ubuntu-24.04
    container: python:3.9-bookworm
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: wheel
      - name: Install the wheel, and take a new suite to a paired verdict
        env:
          VERSION: ${{ needs.version.outputs.version }}
        run: |
          python3 -m venv fresh
          fresh/bin/pip install --no-index ./gpubench_tools-"$VERSION"-*.whl
          PATH=$PWD/fresh/bin:$PATH
          test "$(gpubench --version)" = "gpubench $VERSION"
          test "$(gpubenchd --version)" = "gpubenchd $VERSION"
          git init --quiet suite
          cd suite
          gpubench init
          git add .
          git -c user.name=release -c user.email=release@example.invalid commit --quiet --message Suite
          trap 'gpubench stop' EXIT
          gpubench run --against git:HEAD | tee ../report.txt
          grep --quiet 'Evidence: paired' ../report.txt

  deb:
    needs: version
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: 'debian:12', distribution: debian12}
          - {image: 'debian:13', distribution: debian13}
          - {image: 'ubuntu:24.04', distribution: ubuntu24.04}
    container: ${{ matrix.image }}
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          GPUBENCH_FETCH_CUDA=1 deploy/setup.sh
          if [[ ! -d build/share/gpubench/cuda ]]; then
            echo "This build has no cuda device. See above why CUDA's compiler was not found." >&2
            exit 1
          fi
          deploy/packages.sh dpkg-dev file patchelf
          cpack --config build/CPackConfig.cmake -G DEB -B packages
      # CPack gives every distribution's files the same names, and a release holds them side by side.
      - name: Name the packages for their distribution
        env:
          DISTRIBUTION: ${{ matrix.distribution }}
        run: |
          for file in packages/*.deb; do
            mv "$file" "${file%_*}_${DISTRIBUTION}_${file##*_}"
          done
      - name: Install the packages
        run: |
          apt-get install --yes --no-install-recommends ./packages/*.deb
          gpubench --version
          gpubenchd --version
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.distribution }}
          path: packages/*.deb
          if-no-files-found: error

  publish:
    needs: [try-wheel, deb]
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Publish the files with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.whl *.deb >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.whl *.deb SHA256SUMS

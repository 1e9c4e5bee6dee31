name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm}
          # No test has built or run the command on macOS.
          - {platform: darwin-arm64, runner: macos-15}
          - {platform: darwin-amd64, runner: macos-15-intel}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: docker buildx build --target binary --output dist .
      - if: runner.os == 'macOS'
        run: |
          rustup toolchain install 1.95 --profile minimal && rustup default 1.95
          mkdir dist && cp "$(scripts/build)" dist
      - name: Check that the tag is the version
        run: test "$(dist/upgrade-guard --version)" = "upgrade-guard ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/upgrade-guard
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # For signing without a key.
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
      - name: Make the release folder
        run: |
          chmod +x dist/*/upgrade-guard
          builds=()
          for folder in dist/*; do builds+=("${folder#dist/}=$folder/upgrade-guard"); done
          scripts/release release "ghcr.io/${GITHUB_REPOSITORY,,}" "${builds[@]}"
      - name: Push the image
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          image=$repository:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker buildx build --platform "linux/$arch" --build-context "binary=dist/linux-$arch" --tag "$image-$arch" --push .
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          digest=$(docker buildx imagetools inspect "$image" --format '{{json .Manifest}}' | jq --raw-output .digest)
          echo "IMAGE=$repository@$digest" >>"$GITHUB_ENV"
      # A scan of the image would find one static binary, so the lock file says what is in it.
      - uses: anchore/sbom-action@v0
        with:
          file: Cargo.lock
          format: spdx-json
          output-file: release/upgrade-guard.spdx.json
          upload-artifact: false
          upload-release-assets: false
      - uses: sigstore/cosign-installer@v3
      - name: Sign the image and attach its SBOM
        run: |
          cosign sign --yes --recursive "$IMAGE"
          cosign attest --yes --type spdxjson --predicate release/upgrade-guard.spdx.json "$IMAGE"
      - name: Publish the release folder
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md release/*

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
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: docker buildx build --target binary --output dist .
      - run: dist/upgrade-guard --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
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
      - run: chmod +x dist/*/upgrade-guard && mkdir release
      - name: Push the image
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          image=$repository:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker buildx build --platform "linux/$arch" --build-context "binary=dist/$arch" --tag "$image-$arch" --push .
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
      - name: Publish the binaries and the chart
        run: |
          for arch in amd64 arm64; do
            tar -czf "release/upgrade-guard-linux-$arch.tar.gz" LICENSE -C "dist/$arch" upgrade-guard
          done
          sed -i "s|repository: upgrade-guard|repository: ghcr.io/${GITHUB_REPOSITORY,,}|" manifests/chart/values.yaml
          helm package manifests/chart --destination release --version "${GITHUB_REF_NAME#v}" --app-version "${GITHUB_REF_NAME#v}"
          (cd release && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes release/* SHA256SUMS

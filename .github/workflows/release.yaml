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
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
      - name: Push the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker buildx build --platform "linux/$arch" --build-context "binary=dist/$arch" --tag "$image-$arch" --push .
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Publish the binaries and the chart
        run: |
          mkdir release
          for arch in amd64 arm64; do
            chmod +x "dist/$arch/upgrade-guard"
            tar -czf "release/upgrade-guard-linux-$arch.tar.gz" LICENSE -C "dist/$arch" upgrade-guard
          done
          sed -i "s|repository: upgrade-guard|repository: ghcr.io/${GITHUB_REPOSITORY,,}|" manifests/chart/values.yaml
          helm package manifests/chart --destination release --version "${GITHUB_REF_NAME#v}" --app-version "${GITHUB_REF_NAME#v}"
          (cd release && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes release/* SHA256SUMS

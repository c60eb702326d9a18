# A tag such as v0.2.0 builds and tries the wheel and the images, and attaches them to a draft release.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: python/build-wheel dist
      - name: Try it on a bare machine
        run: |
          docker run --rm -v "$PWD/dist:/dist:ro" python:3.10-slim sh -ec 'pip install numpy /dist/*.whl
            warpenc doctor
            python -c "import numpy, warpenc; warpenc.encode(numpy.zeros((8, 64, 64, 3)), \"a.mp4\")"
            warpenc a.mp4 -o b.mp4
            warpenc-ffmpeg -nostdin -i b.mp4 -c:v h264_warpenc c.mp4'
      - name: Check the version against the tag
        if: github.ref_type == 'tag'
        run: ls dist/warpenc-"${GITHUB_REF_NAME#v}"-*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ runner.arch }}
          path: dist

  image:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t warpenc .
      - name: Try it
        run: |
          docker run --rm warpenc sh -ec 'warpenc doctor
            ffmpeg -f lavfi -i testsrc2=d=1 -c:v h264_warpenc a.mp4
            warpenc a.mp4 -o b.mp4'
      - run: docker save warpenc | gzip >"warpenc-image-$(uname -m).tar.gz"
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ runner.arch }}
          path: warpenc-image-*.tar.gz

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}

#!/usr/bin/env bash
# Builds a release archive for each platform, and their checksums, in dist/. `make dist` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:?run make dist}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}

known=$(go tool dist list)
for platform in $platforms; do
	grep -qxF "$platform" <<<"$known" || { echo "PLATFORMS has $platform, which go tool dist list does not" >&2; exit 2; }
done

env "dist.version=$version" bin/builder --config builder-config.yaml --skip-compilation
rm -rf dist

for platform in $platforms; do
	name=workledger_${version}_${platform/\//_}
	echo "building dist/$name.tar.gz"
	mkdir -p "dist/$name"
	(
		export GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0
		exe=$(go env GOEXE)
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/bin/workledger$exe" ./cmd/workledger
		go -C _build build -trimpath -ldflags '-s -w' -o "../dist/$name/bin/otelcol-workledger$exe" .
	)
	cp -R LICENSE ./*.md config deploy docs recipes "dist/$name"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt

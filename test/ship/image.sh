#!/usr/bin/env bash
# Builds the Dockerfile for amd64 and arm64 with buildah, and runs the native image.
# It needs root, but no engine and no registry: the builder image is made from this machine's Go.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/root" --runroot "$work/run" --storage-driver vfs "$@"; }
fail() { echo "FAIL: $*" >&2; exit 1; }

mkdir -p "$work/builder/tmp"
# shellcheck disable=SC2046 # One word for each library.
cp --parents --dereference /bin/sh /etc/ssl/certs/ca-certificates.crt $(ldd /bin/sh | grep -o '/[^ ]*') "$work/builder"
builder=$(buildah from scratch)
buildah copy --quiet "$builder" "$work/builder" /
buildah config --env PATH=/goroot/bin --env GOMODCACHE=/modules --env GOCACHE=/cache --env GOPROXY=off "$builder"
buildah commit --quiet "$builder" local-go
go mod download

native=$(go env GOHOSTARCH)
for arch in amd64 arm64; do
	# Unless told, buildah 1.28 takes the target's platform for its own.
	buildah build --pull-never --platform "linux/$arch" --tag "kube-headroom:$arch" \
		--build-arg BUILDER_IMAGE=local-go --build-arg VERSION=image-test --build-arg "BUILDPLATFORM=linux/$native" \
		--volume "$(go env GOROOT):/goroot:ro" --volume "$(go env GOMODCACHE):/modules" --volume "$(go env GOCACHE):/cache" .
	[[ $(buildah inspect --type image --format '{{.OCIv1.Architecture}}' "kube-headroom:$arch") == "$arch" ]] || fail "the image is not marked $arch"
	container=$(buildah from --pull-never "$(buildah images --quiet "kube-headroom:$arch")")
	settings=$(go version -m "$(buildah mount "$container")/bin/kube-headroom")
	[[ $settings == *"GOARCH=$arch"* && $settings == *CGO_ENABLED=0* ]] || fail "the program is not a static one for $arch"
	[[ $arch == "$native" ]] || continue

	[[ $(buildah inspect --format '{{.OCIv1.Config.User}}' "$container") == 65534:65534 ]] || fail "the image runs as another user"
	[[ $(buildah run "$container" /bin/kube-headroom --version 2>&1) == *image-test* ]] || fail "the version is not stamped"
	buildah run "$container" /bin/kube-headroom check --demo >"$work/findings" || true # Findings make it exit 1.
	grep -m 1 blocked "$work/findings" || fail "check --demo found no blocked rollout"
done
buildah images
echo PASS

# Any image with Go, a shell and CA certificates will do.
ARG BUILDER_IMAGE=golang:1.26

# Go cross-compiles, so the builder runs natively whatever the target.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=unknown
ARG REVISION=unknown
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /kube-headroom \
    -ldflags "-s -w -X github.com/prometheus/common/version.Version=$VERSION -X github.com/prometheus/common/version.Revision=$REVISION" \
    ./cmd/exporter

FROM scratch
LABEL org.opencontainers.image.title=kube-headroom org.opencontainers.image.licenses=Apache-2.0
# For a kubeconfig whose server has a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /
COPY --from=build /kube-headroom /bin/kube-headroom
USER 65534:65534
EXPOSE 10089
ENTRYPOINT ["/bin/kube-headroom"]

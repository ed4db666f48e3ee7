# Untried: no Docker engine has built this file. See docs/install.md.

FROM golang:1.27 AS build
WORKDIR /src
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    make build VERSION="$VERSION" && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/otelcol-workledger /src/bin/workledger /usr/local/bin/
COPY --from=build --chown=65532:65532 /data /var/lib/workledger
COPY LICENSE /usr/share/doc/workledger/
COPY config /etc/workledger
USER 65532:65532
ENV LISTEN_HOST=0.0.0.0 WORKLEDGER_DATA=/var/lib/workledger
VOLUME /var/lib/workledger
EXPOSE 4317 4318 8889 13133
ENTRYPOINT ["/usr/local/bin/otelcol-workledger"]
CMD ["--config", "/etc/workledger/examples/prometheus.yaml"]

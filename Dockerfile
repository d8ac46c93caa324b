# The program links glibc and libgcc, so the runtime's must be at least as new as the builder's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin evenkeel

FROM ${RUNTIME_IMAGE}
COPY --from=build /src/target/release/evenkeel /usr/local/bin/evenkeel
# By number, or the kubelet cannot verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/evenkeel"]
CMD ["run"]

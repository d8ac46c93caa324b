# The program links glibc and libgcc, so the runtime's must be at least as new as the builder's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG AGENT_BUILD_IMAGE=docker.io/library/maven:3.9-eclipse-temurin-21
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin evenkeel

FROM ${AGENT_BUILD_IMAGE} AS agent
WORKDIR /src
COPY agent .
RUN mvn --batch-mode --quiet package

FROM ${RUNTIME_IMAGE}
COPY --from=build /src/target/release/evenkeel /usr/local/bin/evenkeel
COPY --from=agent /src/target/evenkeel-agent.jar /usr/local/bin/evenkeel-agent.jar
# By number, or the kubelet cannot verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/evenkeel"]
CMD ["run"]

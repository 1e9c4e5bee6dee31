# docker build -t upgrade-guard:0.1.0 .
#
# To package a static executable that is built already, put it in a folder as `upgrade-guard` and add
# --build-context binary=FOLDER

FROM docker.io/library/rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM scratch AS binary
COPY --from=build /src/target/release/upgrade-guard /

FROM scratch
LABEL org.opencontainers.image.title=upgrade-guard org.opencontainers.image.licenses=Apache-2.0
COPY --from=binary /upgrade-guard /upgrade-guard
COPY LICENSE /
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["/upgrade-guard"]
CMD ["serve"]

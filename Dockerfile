# docker build -t IMAGE:TAG .
#
# To package a static executable that is built already, put it in a folder as `upgrade-guard` and add
# --build-context binary=FOLDER

ARG TOOLCHAIN=docker.io/library/rust:1.95-bookworm

FROM $TOOLCHAIN AS build
WORKDIR /src
COPY . .
RUN cp "$(scripts/build)" /upgrade-guard

FROM scratch AS binary
COPY --from=build /upgrade-guard /

FROM scratch
LABEL org.opencontainers.image.title=upgrade-guard org.opencontainers.image.licenses=Apache-2.0
COPY --from=binary /upgrade-guard /upgrade-guard
COPY LICENSE /
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["/upgrade-guard"]
CMD ["serve"]

# One image for the manager, the workers and Redis. From the repository's root:
#   docker build -f docker/Dockerfile -t flipfarm .
# BASE must be Debian 12 or another system with its package names.
ARG BASE=debian:12-slim

FROM ${BASE} AS runtime
COPY docker/runtime-packages /tmp/runtime-packages
RUN apt-get update \
    && xargs -a /tmp/runtime-packages \
        env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/runtime-packages \
    && echo 'flipfarm:x:10001:10001::/tmp:/usr/sbin/nologin' >>/etc/passwd \
    && echo 'flipfarm:x:10001:' >>/etc/group \
    && install -d -o 10001 -g 10001 /data
# A number, so that Kubernetes can see that it is not root.
USER 10001:10001
ENV HOME=/tmp
WORKDIR /data
ENTRYPOINT ["flipfarm"]
CMD ["--help"]

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/setup.sh scripts/
RUN ["bash", "-c", "source scripts/setup.sh && install_packages \"${BUILD_PACKAGES[@]}\""]
COPY . .
RUN ["bash", "-c", "source scripts/setup.sh && build build && strip build/flipfarm build/flipfarm-worker"]

FROM runtime
COPY --from=build /source/build/flipfarm /source/build/flipfarm-worker /usr/local/bin/

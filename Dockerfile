# docker build -t skyweft .
# docker run --rm -u "$(id -u)" -v "$PWD:/data" skyweft -niter 10000 -mgain 0.8 obs.ms
ARG BASE=debian:bookworm-slim

FROM $BASE AS build
WORKDIR /skyweft
COPY . .
RUN ./dev package

FROM $BASE
COPY --from=build /skyweft/build/packages/*.deb /tmp/packages/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/packages/*.deb \
 && rm -rf /tmp/packages /var/lib/apt/lists/*
WORKDIR /data
ENTRYPOINT ["skyweft"]

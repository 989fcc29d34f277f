# The daemon, with the compilers that it needs at run time. From the checkout's root:
#
#   docker build --file deploy/Dockerfile --tag gpubench .
#
# docs/operating.md says how to run it. For the cpu device alone, add --build-arg BASE=debian:12.
# A driver below release 580 needs an image of CUDA 12, such as nvidia/cuda:12.9.1-devel-ubuntu24.04.
ARG BASE=nvidia/cuda:13.0.1-devel-ubuntu24.04

FROM ${BASE} AS build
COPY . /source
RUN /source/deploy/setup.sh && /source/deploy/archive.sh && tar -C /opt -xzf /source/build/gpubench.tar.gz

FROM ${BASE}
# cmake, make and ninja are for suites of the command kind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap g++ cmake make ninja-build \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --system --user-group --home-dir /var/lib/gpubench gpubench \
  && install -d -o gpubench -g gpubench -m 700 /var/lib/gpubench
COPY --from=build /opt/gpubench /opt/gpubench
ENV PATH=/opt/gpubench/bin:$PATH
USER gpubench
VOLUME /var/lib/gpubench
EXPOSE 7420 7421
HEALTHCHECK CMD ["gpubench", "status", "--server", "unix:/var/lib/gpubench/gpubench.sock"]
ENTRYPOINT ["gpubenchd", "--data", "/var/lib/gpubench"]

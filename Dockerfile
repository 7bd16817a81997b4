# A job image: docker build -t verigate . Add your toolchain to it, or copy /opt/verigate from it into
# any other image: the program is static.
FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /source
RUN make -C /source package && mkdir /opt/verigate && \
    tar -xzf /source/build/dist/*.tar.gz -C /opt/verigate --strip-components=1

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git make && \
    rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/verigate /opt/verigate
ENV PATH=/opt/verigate/bin:$PATH

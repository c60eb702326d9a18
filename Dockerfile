# The program, the library, the Python package and an ffmpeg with the encoders, for x86-64 or 64-bit Arm.
#   docker build -t warpenc .
#   docker run --rm --gpus all warpenc
FROM nvidia/cuda:12.9.1-devel-ubuntu24.04 AS build
WORKDIR /src
COPY scripts/setup scripts/
RUN scripts/setup ffmpeg
COPY . .
RUN ffmpeg/build.sh /opt/warpenc
RUN python3 -m venv /opt/warpenc && /opt/warpenc/bin/pip install --no-cache-dir .
# For warpenc.ffmpeg_path() and warpenc-ffmpeg.
RUN cd /opt/warpenc/lib/python3*/site-packages/warpenc && mkdir bin && ln -s /opt/warpenc/bin/ffmpeg bin/

# CUDA's runtime is linked in, and the container toolkit brings the driver.
FROM ubuntu:24.04
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates python3 \
      libavfilter9 libavformat60 libdav1d7 libfmt9 libgnutls30t64 libhwy1t64 libmp3lame0 libswscale7 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/warpenc /opt/warpenc
ENV PATH=/opt/warpenc/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
WORKDIR /data
CMD ["warpenc", "doctor"]

FROM python:3.12-slim

# The compilers are for the coder, not for the build.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap g++ git libseccomp2 make \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src/
RUN pip install --no-cache-dir --no-deps /src && rm -rf /src

RUN useradd --create-home --uid 1000 crew && install -d -o crew -g crew -m 700 /data
USER 1000
WORKDIR /home/crew
ENV THREADCREW_HOME=/data
VOLUME /data

ENTRYPOINT ["threadcrew"]
CMD ["run"]

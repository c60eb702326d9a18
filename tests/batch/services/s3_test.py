"""Against SeaweedFS on the loopback address, directly and through a relay that drops connections."""

import collections
import json
import os
import random
import socket
import struct
import subprocess
import threading
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import s3fs

from batches import PROGRAM, batch, outputs, transcoded, video, wait_for

HOST = "127.0.0.1"
KEY, SECRET, REGION = "test", "test-secret", "us-east-1"


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its port, and a client."""
    folder = tmp_path_factory.mktemp("s3")
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    flags = [f"-ip={HOST}", f"-ip.bind={HOST}", f"-dir={folder}", "-master.telemetry=false", "-s3.port.iceberg=0"]
    flags += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    flags += ["-s3", f"-s3.config={folder}/users.json", "-volume.max=100", "-master.volumeSizeLimitMB=500"]
    flags += [f"-filer.localSocket={folder}/filer", f"-s3.localSocket={folder}/s3"]
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        client = s3fs.S3FileSystem(
            key=KEY,
            secret=SECRET,
            endpoint_url=f"http://{HOST}:{ports[0]}",
            client_kwargs={"region_name": REGION},
            use_listings_cache=False,
        )
        with subprocess.Popen(["weed", "server", *flags], cwd=folder, stderr=log, stdout=log) as process:
            try:
                wait_for(lambda: makes_a_bucket(client))
                yield ports[0], client
            finally:
                process.kill()


def makes_a_bucket(client):
    with suppress(Exception):
        client.mkdir("tests")
    with suppress(Exception):
        return client.pipe_file("tests/probe", b"x") or True


class Bucket:
    """A prefix of its own, for one test."""

    def __init__(self, client):
        self.client, self.url = client, f"s3://tests/{uuid.uuid4().hex}"

    def put(self, *paths):
        for path in paths:
            self.client.put_file(str(path), f"{self.url}/{path}")

    def outputs(self):
        names = (name.partition("/out/")[2] for name in self.client.find(f"{self.url}/out"))
        return {n: self.client.cat_file(f"{self.url}/out/{n}") for n in names if not n.startswith((".", "results"))}


@pytest.fixture
def bucket(server, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    variables = {
        "ENDPOINT_URL": f"http://{HOST}:{server[0]}",
        "DEFAULT_REGION": REGION,
        "EC2_METADATA_DISABLED": "true",
    }
    variables |= {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
    for name, value in (variables | dict.fromkeys(["CONFIG_FILE", "SHARED_CREDENTIALS_FILE"], os.devnull)).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    return Bucket(server[1])


class Relay:
    """Drops the connection at a share of the pieces that it carries, in their middle."""

    def __init__(self, port, share):
        self.drops, self._port, self._share, self._random = collections.Counter(), port, share, random.Random(1)
        self.listener = socket.create_server((HOST, 0))
        self.url = f"http://{HOST}:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection((HOST, self._port))
                for way, pair in (("up", ends), ("down", ends[::-1])):
                    threading.Thread(target=self._carry, args=[way, *pair], daemon=True).start()

    def _carry(self, way, source, sink):
        with suppress(OSError):
            while piece := source.recv(1 << 16):
                if self._random.random() < self._share:
                    self.drops[way] += 1
                    sink.sendall(piece[: len(piece) // 2])
                    # Some ends look orderly, and some are resets.
                    sink.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", self.drops[way] % 2, 0))
                    break
                sink.sendall(piece)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()


def test_a_prefix_into_a_prefix_and_again(bucket):
    bucket.put(*(video(name) for name in ("in/a.y4m", "in/x y/é+#?.y4m", "in/[b]*%20.y4m")))
    batch("in", "-o", "calm")
    assert "3 done" in batch(f"{bucket.url}/in/", "-o", f"{bucket.url}/out")
    assert bucket.outputs() == outputs("calm")
    assert f"{bucket.url}/out/a.mp4,done" in bucket.client.cat_file(f"{bucket.url}/out/results.csv").decode()

    bucket.put(video("in/a.y4m", shade=9))
    bucket.client.rm_file(f"{bucket.url}/out/x y/é+#?.mp4")
    transcoded()
    assert "2 done, 1 skipped" in batch(f"{bucket.url}/in/**/*.y4m", "-o", f"{bucket.url}/out")
    assert len(transcoded()) == 2
    assert not list(Path(".tmp").iterdir())


@pytest.mark.parametrize("manifest", ["list.csv", "list.parquet"])
def test_a_manifest_names_its_neighbours(bucket, manifest):
    Path("list.csv").write_text("input,start\nin/a.y4m,0.1\nin/a.y4m,0.2\nbad.mp4,\nmissing.mp4,\n")
    rows = {"input": ["in/a.y4m", "in/a.y4m", "bad.mp4", "missing.mp4"], "start": [0.1, 0.2, None, None]}
    pyarrow.parquet.write_table(pyarrow.table(rows), "list.parquet")
    Path("bad.mp4").write_text("no video")
    bucket.put(video("in/a.y4m"), "bad.mp4", manifest)
    batch(manifest, "-o", "calm", status=1)
    batch(f"{bucket.url}/{manifest}", "-o", "out", "--results", "r.jsonl", status=1)
    assert outputs() == outputs("calm") != {}
    errors = [json.loads(line)["error"] for line in Path("r.jsonl").read_text().splitlines()]
    assert f"'{bucket.url}/bad.mp4'" in errors[2]
    assert errors[3] == f"No such object or bucket: '{bucket.url}/missing.mp4'"


def test_a_wrong_key_stops_the_batch(bucket):
    video("in/a.y4m")
    assert f"cannot reach '{bucket.url}" in batch("in", "-o", bucket.url, status=3, AWS_SECRET_ACCESS_KEY="wrong")


def test_dropped_connections_lose_nothing(server, bucket):
    bucket.put(*(video(f"in/{index}.y4m", frames=150, shade=index) for index in range(30)))
    batch("in", "-o", "calm")
    relay = Relay(server[0], share=0.04)
    with relay.listener:
        said = batch(f"{bucket.url}/in", "-o", f"{bucket.url}/out", "--jobs=4", AWS_ENDPOINT_URL=relay.url)
    assert "30 done" in said
    assert bucket.outputs() == outputs("calm")
    assert min(relay.drops["up"], relay.drops["down"]) >= 5


def test_a_kill_leaves_only_whole_objects(bucket):
    bucket.put(*(video(f"in/{index}.y4m", shade=index) for index in range(12)))
    batch("in", "-o", "calm")
    arguments = [f"{bucket.url}/in", "-o", f"{bucket.url}/out", "--jobs=2"]
    with subprocess.Popen([*PROGRAM, *arguments], env=os.environ | {"DELAY": "1"}) as driver:
        wait_for(bucket.outputs)
        driver.kill()
    wait_for(lambda: not list(Path(".tmp").iterdir()))
    finished = bucket.outputs()
    assert finished.items() < outputs("calm").items()
    assert f"{12 - len(finished)} done, {len(finished)} skipped" in batch(*arguments)
    assert bucket.outputs() == outputs("calm")

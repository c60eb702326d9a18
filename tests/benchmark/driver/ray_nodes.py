"""Ray nodes on this machine that reach nothing beyond it. The tests of warpenc-batch use them too."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

# A head that `ray start` makes reports that its statistics are off. One from `ray.init` does not.
_HEAD = """
import json, signal, sys, ray
context = ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **json.loads(sys.argv[1]))
print(context.address_info["gcs_address"], flush=True)
signal.pause()
"""
# As ray.cluster_utils adds a node. `ray start` does so only in a cluster that may leave the loopback address.
_NODE = """
import json, signal, sys, ray._private.node, ray._private.parameter
ports = {"node_manager_port": 0, "min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": None}
place = {"gcs_address": sys.argv[2], "node_ip_address": "127.0.0.1", "include_log_monitor": False}
node = ray._private.node.Node(ray._private.parameter.RayParams(**json.loads(sys.argv[1]), **ports, **place))
print(node.gcs_address, flush=True)
signal.pause()
"""
_STORE_BYTES = 500_000_000
# With a count given, Ray does not look for TPUs, whose type it would ask a metadata server for.
_RESOURCES = {"TPU": 0}


class RayNodes:
    def __init__(self, environment: dict[str, str], cpus: int, gpus: int = 0) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="ray", dir="/tmp")  # The paths of its sockets must be short.
        # Without this file, Ray asks three clouds' metadata servers where it runs, even with its statistics off.
        Path(self._home.name, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.variables = {
            "HOME": self._home.name,
            "RAY_TMPDIR": self._home.name,
            "RAY_AUTH_MODE": "token",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray to the loopback address.
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        """What a driver needs too."""
        self._environment = environment | self.variables
        self._sizes = {"num_cpus": cpus, "num_gpus": gpus, "resources": _RESOURCES, "object_store_memory": _STORE_BYTES}
        self.nodes: list[subprocess.Popen[str]] = []
        self.address = self._start(_HEAD)

    def add_node(self) -> None:
        self._start(_NODE, self.address)

    def kill(self, node: subprocess.Popen[str]) -> None:
        """Its workers end when they miss it."""
        with suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGKILL)
        node.wait()

    def close(self) -> None:
        for node in reversed(self.nodes):
            self.kill(node)
        self._home.cleanup()

    def _start(self, script: str, *arguments: str) -> str:
        """Gives the head's address."""
        command = [sys.executable, "-c", script, json.dumps(self._sizes), *arguments]
        node = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=self._environment, start_new_session=True
        )
        self.nodes.append(node)
        assert node.stdout
        if not (address := node.stdout.readline().strip()):
            self.close()
            raise OSError("a node of Ray did not start")
        return str(address)

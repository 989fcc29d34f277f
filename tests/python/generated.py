"""The API's Python modules, as a user would generate them."""

import importlib
import shutil
import subprocess
import sys
import tempfile
import unittest

from lab import CHECKOUT


def generate():
    """For setUpModule(). Gives their folder, the messages and the stubs."""
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    protos = CHECKOUT / "proto"
    subprocess.run(
        [
            "protoc",
            f"-I{protos}",
            f"--python_out={folder}",
            f"--grpc_out={folder}",
            f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}",
            *protos.glob("gpubench/v1/*.proto"),
        ],
        check=True,
    )
    sys.path.insert(0, folder)
    modules = ("gpubench.v1.service_pb2", "gpubench.v1.service_pb2_grpc")
    return folder, *map(importlib.import_module, modules)

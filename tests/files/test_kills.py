"""What a process leaves behind when it is killed while it writes."""

import os
import subprocess
import sys

import pytest

WRITING = """
import os, signal, sys
import pandas as pd
import pandas_nnstd as nnstd

def chunks():
    yield from [frame] * 3
    os.kill(os.getpid(), signal.SIGKILL)

frame = pd.DataFrame({"x": [1.5, 2, 7]})
nnstd.transform_file(chunks(), sys.argv[1], frame.nnstd.fit())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_kill_leaves_the_earlier_file_and_no_other(name, tmp_path):
    (tmp_path / name).write_text("earlier")
    run = subprocess.run([sys.executable, "-c", WRITING, tmp_path / name], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert run.returncode == -9
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: "earlier"}

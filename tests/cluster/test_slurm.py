"""The job scripts under a real SLURM of one node, which the fixture starts from Debian's slurmctld and slurmd."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

SCRIPTS = Path(__file__).parents[2] / "slurm"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=all Nodes={host} Default=YES
"""

STAND_IN = """#!/bin/bash
echo $SLURM_ARRAY_TASK_ID >> starts
if [[ $SLURM_JOB_ID == "$SLURM_ARRAY_JOB_ID" && -z $SLURM_RESTART_COUNT ]]; then
    sleep 5
    kill -USR1 $PPID
fi
exec sleep 15
"""

pytestmark = pytest.mark.skipif(not shutil.which("slurmctld"), reason="needs slurmctld, slurmd and munge")


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """slurm(command...) submits jobs, and waits until the queue is empty."""
    folder, host = tmp_path / "slurm", socket.gethostname().split(".")[0]
    folder.mkdir()
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, user=getpass.getuser(), folder=folder))
    (folder / "key").write_bytes(os.urandom(128))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    places = {"socket": "munge.socket", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
    munged = ["munged", "--foreground", "--force", *(f"--{option}={folder / name}" for option, name in places.items())]
    daemons = []
    for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
        daemons.append(subprocess.Popen(command))
        time.sleep(1)

    def submit(*command):
        subprocess.run(list(map(str, command)), check=True, cwd=tmp_path)
        deadline = time.monotonic() + 900
        while subprocess.run(["squeue", "--noheader"], capture_output=True, check=True).stdout:
            assert time.monotonic() < deadline
            time.sleep(2)

    yield submit
    for daemon in reversed(daemons):
        daemon.terminate()
        daemon.wait()


def test_training_requeues_at_its_time_limit_and_finishes(slurm, votes, tmp_path):
    limits = ["--gres=none", "--time=2", "--signal=B:USR1@60", "--output=job.log"]
    options = ["--data", votes, "--epochs", 500, "--name", "a"]
    slurm("sbatch", *limits, SCRIPTS / "train.sbatch", "train", "equivariant", *options)
    log = (tmp_path / "job.log").read_text()
    assert "Stopped by SIGTERM" in log and "Continuing after epoch" in log and "Validation RMSE" in log
    assert len(re.findall(r"Epoch \d+/500  loss", log)) <= 500 + log.count("Continuing")
    assert pd.read_csv(tmp_path / "logs/a/history.csv")["epoch"].tolist() == list(range(1, 501))


@pytest.mark.parametrize("script", ["train.sbatch", "predict.sbatch"])
def test_a_task_that_has_its_arrays_id_requeues_itself_alone(script, slurm, tmp_path, monkeypatch):
    """The last task has that id. A stand-in for galaxyvote gives it the signal of its time limit."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/galaxyvote").write_text(STAND_IN)
    (tmp_path / "bin/galaxyvote").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    slurm("sbatch", "--gres=none", "--cpus-per-task=1", "--mem=1G", "--array=1-3", SCRIPTS / script, "a.csv", 3)
    assert sorted((tmp_path / "starts").read_text().split()) == ["1", "2", "3", "3"]


def test_an_array_predicts_a_survey_and_merges_it(slurm, shipped, votes, tmp_path):
    slurm(SCRIPTS / "predict-survey.sh", "votes.parquet", 3, votes, "--catalogue")
    merged = pd.read_parquet(tmp_path / "votes.parquet")
    pd.testing.assert_frame_equal(merged, shipped.predict(votes, catalogue=True), check_dtype=False, atol=1e-5)


def test_an_array_trains_an_experiment_and_tabulates_it(slurm, votes, tmp_path, monkeypatch):
    monkeypatch.setenv("SBATCH_GRES", "none")
    small = ["--data", votes, "--size", 16, "--width", 2, "--epochs", 1, "--seeds", 2]
    slurm(SCRIPTS / "experiment.sh", 2, "batch-norm", *small)
    assert pd.read_csv(tmp_path / "logs/batch-norm/results.csv")["seeds"].tolist() == [2, 2]
    assert sorted(log.read_text().count("has already finished") for log in tmp_path.glob("slurm-*.out")) == [0, 0, 4]

"""The same fleet on one worker, on two, and on a Dask cluster that loses a worker."""

import os
import signal

import joblib
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import pvcore
from pvcore.pv.fleets.workers import run_each
from tests.pv.fleets.roofs import fleet_of, town


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    weather, powers = town(8, 6)
    path = tmp_path_factory.mktemp("fleet") / "model.pvcore"

    def run(n_jobs, progress=None):
        fleet = fleet_of(powers, n_jobs).fit(weather, powers, progress)
        pvcore.save(list(fleet.models), path)
        return path.read_bytes(), fleet.predict(weather).total.to_frame().to_numpy().tobytes()

    return run


@pytest.fixture(scope="module")
def alone(answers):
    return answers(1)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_two_workers_give_the_same_bytes(answers, alone, backend):
    with joblib.parallel_config(backend=backend):
        assert answers(2) == alone


def test_a_long_history_fits_alike_on_a_worker_with_one_blas_thread():
    site, weather, power = pvcore.pv.demo_plant()
    forecasts = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            model = pvcore.pv.PlantModel(site).fit(weather, power[:"2012"])
            forecasts.append(model.predict(weather[-200:]).to_frame())
    pd.testing.assert_frame_equal(*forecasts, rtol=1e-9)


def test_tasks_are_read_only_a_few_ahead():
    read = []
    tasks = ((read.append(k), lambda threads: threads) for k in range(20))
    assert next(run_each(tasks, 20, 1)).result == 1
    assert len(read) < 5


def test_the_command_fits_on_a_cluster_as_it_does_here(client, cli, tmp_path):
    weather, powers = town(2, 5)
    for name in powers:
        weather.assign(power=powers[name]).to_csv(tmp_path / f"{name}.csv")
    plants = {"name": list(powers), "lat": 48.2, "lon": 16.4, "production": powers.columns + ".csv"}
    pd.DataFrame(plants).to_csv(tmp_path / "plants.csv", index=False)

    def forecast(folder, *options):
        table = tmp_path / "plants.csv"
        assert cli("fleet", "fit", table, "-o", folder, *options).status == 0
        return cli("fleet", "predict", table, folder, tmp_path / "roof 0.csv", *options).out

    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    there = forecast(tmp_path / "there", "--scheduler", client.scheduler.address)
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) >= before + 4
    assert there == forecast(tmp_path / "here") != ""


def test_dask_gives_the_same_bytes_though_a_worker_is_killed(answers, alone, client):
    workers = client.run(os.getpid)

    def kill_one(done, total):
        if done == 1:
            os.kill(min(workers.values()), getattr(signal, "SIGKILL", signal.SIGTERM))

    with joblib.parallel_config(backend="dask"):
        assert answers(None, kill_one) == alone
    assert min(workers.values()) not in client.run(os.getpid).values()

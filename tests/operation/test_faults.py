import pytest

from tests.support.faults import FAULTS, drill, redis_restarted_empty
from tests.support.service import PASSWORD, until


@pytest.mark.slow
def test_every_accepted_job_ends_with_the_undisturbed_result_through_every_fault(deployment):
    report = drill(deployment, [FAULTS[type(deployment)]])

    assert report.wrong == []
    assert report.redone == 0
    assert report.interrupted > 0
    assert not any(PASSWORD in program.log.read_text() for program in deployment.programs)


def test_every_worker_goes_on_after_its_task_ended_while_redis_was_down(celery, simulated):
    api = celery.api
    job = api.start(api.upload(simulated), method="pls", splits=500, validation={"folds": 100})

    def recorded(worker):
        return sum(r["message"] == "Task recorded" and r["job"] == job for r in worker.records())

    until(lambda: all(map(recorded, celery.workers)), what="both workers")
    with redis_restarted_empty(celery):
        until(lambda: "riskfold_tasks_running 0" in api.get("/metrics").text)
        assert api.get("/readyz").status_code == 503
        before = {worker: recorded(worker) for worker in celery.workers}

    until(lambda: all(recorded(w) > count + 1 for w, count in before.items()), 60, "both workers")
    api.ok(api.post(f"/v1/jobs/{job}/cancel"))

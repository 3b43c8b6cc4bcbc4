import json

from models.analyses.table import KINDS


def test_every_example_of_the_api_docs_runs(api):
    paths = api.read("/openapi.json")["paths"]
    gmt = "Cell cycle\t\tMKI67\tTOP2A\tAURKA\nInterferon\t\tIRF7\tMX1\tISG15\tOAS2\n"
    ids = {"GENE_SETS_ID": api.ok(api.post("/v1/gene-sets", files={"file": gmt}))["id"]}

    def answers(path):
        for example in paths[path]["post"]["requestBody"]["content"]["application/json"][
            "examples"
        ].values():
            body = json.dumps(example["value"])
            for name, value in ids.items():
                body = body.replace(name, value)
            yield api.ok(api.post(path.format(model=ids.get("MODEL_ID")), json=json.loads(body)))

    [cohort] = answers("/v1/cohorts")
    ids["COHORT_ID"], kinds = cohort["id"], set()
    for started in answers("/v1/jobs"):
        job = api.wait(started["id"])
        assert job["status"] == "succeeded", job["error"]
        if not kinds:
            ids["MODEL_ID"] = job["result"]["model"]
        kinds.add(job["kind"])
        report = api.get(f"/v1/jobs/{job['id']}/report")
        assert 'id="methods"' in report.text
    assert kinds == set(KINDS)
    for answer in answers("/v1/models/{model}/predictions"):
        assert answer["predictions"][0]["status"] == "scored"
    [calibration] = answers("/v1/models/{model}/calibrations")
    assert calibration["n_samples"] == 20

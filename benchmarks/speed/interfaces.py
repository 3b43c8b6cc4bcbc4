"""Each feature as a user reaches it. A method returns the action to time, after any set-up."""

import subprocess
from functools import cached_property, partial
from itertools import count

import riskfold
from benchmarks.speed.inputs import PARTS
from tests.support.service import CENSORED, RISKFOLD

CLASSES = {"label": "subtype"}
# Feature removal is for the small cohorts of its paper: about a third of the samples.
SUBSET = {"stage": ["I"]}
COMPETING = CENSORED | {"event": "cause", "event_value": "1", "competing_value": "2"}
COVARIATES, SUBGROUPS = ["age", "stage"], ["stage", "subtype"]
COHORT_PAGE = ("overview", "figures/samples.svg", "figures/components.svg")


class Http:
    def __init__(self, server, inputs):
        self.server, self.api, self.inputs = server, server.api, inputs
        self.seeds = count()

    def post_files(self, path, files):
        return self.api.ok(self.api.post(path, files={k: p.read_bytes() for k, p in files.items()}))

    def store(self, prefix=""):
        return self.post_files("/v1/cohorts", self.inputs.files(prefix))["id"]

    @cached_property
    def cohort(self):
        return self.store()

    @cached_property
    def gene_sets(self):
        return self.post_files("/v1/gene-sets", {"file": self.inputs.path("sets.gmt")})["id"]

    def fresh_model(self):
        """With a seed of its own, so that none of its figures has been drawn before."""
        validation = {"folds": 3, "repeats": 1, "permutations": 99}
        return self.api.run(self.cohort, validation=validation, seed=next(self.seeds))["model"]

    @cached_property
    def model(self):
        return self.fresh_model()

    def job(self, kind="train", cohort=None, **options):
        data = cohort or self.cohort
        if kind in ("ifr", "pathways"):
            data, options = {"cohort": data, "where": SUBSET}, {"outcome": CLASSES, **options}
        return partial(self.api.run, data, kind, **options)

    def upload(self):
        return self.store

    def auto(self):
        return self.job()

    def counts(self):
        return lambda: self.api.run(self.store("counts_"))

    def cohorts(self):
        def train():
            data = [{"cohort": self.store(prefix)} for prefix in PARTS]
            return self.run(kind="train", data=data, outcome=CENSORED)

        return train

    def run(self, **request):
        job = self.api.wait(self.api.ok(self.api.post("/v1/jobs", json=request))["id"])
        assert job["status"] == "succeeded", job["error"]

    def competing(self):
        return self.job(outcome=COMPETING)

    def strata(self):
        validation = {"strata_column": "site"}
        return self.job(validation=validation, covariates=COVARIATES, subgroups=SUBGROUPS)

    def outside(self):
        options = {"model": self.model, "calibration": "own"}
        return lambda: self.api.run(self.store("outside_"), "validate", **options)

    def calibration(self):
        path = f"/v1/models/{self.model}/calibrations"

        def calibrate():
            request = {"data": {"cohort": self.store("outside_")}, "outcome": CENSORED}
            return self.api.ok(self.api.post(path, json=request))

        return calibrate

    def cohort_page(self):
        path = f"/v1/cohorts/{self.store()}"
        return lambda: [self.api.get(f"{path}/{part}").raise_for_status() for part in COHORT_PAGE]

    def leave_one_out(self):
        return self.job(validation={"folds": "leave_one_out", "permutations": 0})

    def pls(self):
        return self.job(method="pls")

    def compare(self):
        return self.job("compare")

    def ifr(self):
        return self.job("ifr")

    def pathways(self):
        return self.job("pathways", gene_sets=self.gene_sets)

    def predict(self):
        files = {"expression": self.inputs.path("new_expression.tsv")}
        return partial(self.post_files, f"/v1/models/{self.model}/predictions", files)

    def report(self, name="report"):
        path = f"/v1/models/{self.fresh_model()}/{name}"
        return lambda: self.api.get(path).raise_for_status()

    def zip(self):
        return self.report("report.zip")


class Client:
    """The Python client, on a running service, from files."""

    def __init__(self, http):
        self.http, self.inputs = http, http.inputs
        self.service = riskfold.connect(http.server.url, quiet=True)
        self.model = self.service.model(http.model)

    def close(self):
        self.service.close()

    def files(self, prefix=""):
        return tuple(self.inputs.files(prefix).values())

    def auto(self):
        return partial(self.service.train, self.http.cohort, **CENSORED)

    def counts(self):
        return partial(self.service.train, *self.files("counts_"), **CENSORED)

    def cohorts(self):
        return partial(self.service.train, [self.files(prefix) for prefix in PARTS], **CENSORED)

    def competing(self):
        return partial(self.service.train, self.http.cohort, **COMPETING)

    def outside(self):
        return partial(self.model.validate, *self.files("outside_"))

    def calibration(self):
        return partial(self.model.calibrate, *self.files("outside_"))

    def predict(self):
        return partial(self.model.predict, self.inputs.path("new_expression.tsv"))

    def cohort_page(self):
        cohort = self.service.cohort(self.http.store())
        return lambda: [cohort.download(part) for part in COHORT_PAGE]

    def zip(self):
        return partial(self.service.model(self.http.fresh_model()).download, "report.zip")


class Command:
    """On its own, with no service running. A job's time includes its report."""

    def __init__(self, http, data_dir):
        self.http, self.inputs, self.data_dir = http, http.inputs, data_dir

    def command(self, *arguments):
        full = [RISKFOLD, *map(str, arguments), "--data-dir", self.data_dir]
        return partial(
            subprocess.run, full, cwd=self.inputs.folder, capture_output=True, check=True
        )

    def outcome(self, columns):
        return [f"--{name.replace('_', '-')}={value}" for name, value in columns.items()]

    def auto(self):
        return self.command("train", *self.inputs.files().values(), *self.outcome(CENSORED))

    def counts(self):
        files = self.inputs.files("counts_").values()
        return self.command("train", *files, *self.outcome(CENSORED))

    def cohorts(self):
        each = (f"--cohort={prefix}expression.tsv,{prefix}clinical.tsv" for prefix in PARTS)
        return self.command("train", *each, *self.outcome(CENSORED))

    def competing(self):
        return self.command("train", self.http.cohort, *self.outcome(COMPETING))

    def outside(self):
        return self.command("validate", self.http.model, *self.inputs.files("outside_").values())

    def calibration(self):
        return self.command("calibrate", self.http.model, *self.inputs.files("outside_").values())

    def zip(self):
        return self.command("show", self.http.model, "--report", "report.zip")

    def ifr(self):
        return self.command("ifr", self.http.cohort, *self.outcome(CLASSES), "--where", "stage=I")

    def predict(self):
        return self.command("predict", self.http.model, self.inputs.path("new_expression.tsv"))


class Console:
    """In headless Chromium, from the click to the next page. A job's time includes its report."""

    def __init__(self, http, page):
        self.http, self.inputs, self.page = http, http.inputs, page
        page.set_default_timeout(120_000)

    def open(self, path):
        self.page.goto(self.http.server.url + path)

    def submitting(self, form, then):
        def submit():
            form.locator(".actions button").click()
            self.page.locator(then).first.wait_for()

        return submit

    def upload(self):
        self.open("/")
        form = self.page.locator("#upload")
        for name, path in self.inputs.files().items():
            form.locator(f"[name={name}]").set_input_files(path)
        return self.submitting(form, "[name='outcome.horizon']")

    def cohort_page(self):
        return partial(self.open, f"/console/cohorts/{self.http.store()}")

    def auto(self):
        self.open(f"/console/cohorts/{self.http.cohort}")
        form = self.page.locator("form[data-send='POST /v1/jobs']")
        for name in ("time", "event"):
            form.locator(f"[name='outcome.{name}']").select_option(name)
        form.locator("[name='outcome.horizon']").fill(str(CENSORED["horizon"]))
        return self.submitting(form, "figure:has-text('Kaplan-Meier')")

    def predict(self):
        self.open(f"/console/models/{self.http.fresh_model()}")
        form = self.page.locator("form[data-send$='/predictions']:has([name=expression])")
        form.locator("[name=expression]").set_input_files(self.inputs.path("new_expression.tsv"))
        return self.submitting(form, "a[href^='/v1/predictions/']")

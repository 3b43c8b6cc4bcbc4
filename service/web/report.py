"""A report is a template with its figures, as one page that needs nothing else."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from models.errors import listed
from models.evidence.results.sample_predictions import SamplePredictions
from service.schemas.problems import NoFigureError
from service.web import wording
from service.web.contents import with_contents
from service.web.figures.chart import Chart, Format
from service.web.figures.renderer import MEDIA_TYPES, RENDERER, render, rendering
from service.web.pages import HEADERS, data_address, page, templates


@dataclass(frozen=True)
class Report:
    path: str
    """Of the model, job or prediction."""
    templates: list[str]
    """The first that exists is used."""
    context: dict[str, Any]
    charts: dict[str, Chart]
    scores: Callable[[], SamplePredictions] | None = None
    """Loads every patient's score, for the report's archive."""

    def page(self) -> Response:
        with rendering(self.charts.values(), ("svg", "csv")) as pictures:

            def embedded(chart: Chart, form: Format) -> str:
                return data_address(MEDIA_TYPES[form], pictures[chart.name, form].result())

            own: dict[str, Any] = {"charts": self.charts, "path": self.path, "embedded": embedded}
            own |= {"with_contents": with_contents, "group_name": wording.group}
            return page(self.templates, **self.context, **own)

    def file(self, name: str, form: Format) -> Response:
        if name not in self.charts:
            there = listed(self.charts, 20) or "none"
            detail = f"This report has no figure {listed([name])}. It has {there}."
            raise NoFigureError("not_found", detail)
        return figure_file(self.charts[name], form)


def prepare_reports() -> None:
    """Load what a first report would wait for."""
    RENDERER.open()
    for name in templates.list_templates():
        if name.startswith(("parts/", "model", "job", "report", "base")):
            templates.get_template(name)


def figure_file(chart: Chart, form: Format) -> Response:
    headers = {
        "Content-Disposition": f'inline; filename="{chart.name}.{form}"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    return Response(render(chart, form), 200, HEADERS | headers, MEDIA_TYPES[form])


def by_name(charts: Iterable[Chart]) -> dict[str, Chart]:
    return {chart.name: chart for chart in charts}

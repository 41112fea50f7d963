"""somkit train"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import tables
from ..describing import describe_model, model_fields
from ..inputs import read_for_training
from ..judging import judge_training, tuned
from ..map_options import DEFAULT_MAP, MapSettings
from ..options import (
    AUTOMATIC_COLUMNS,
    AUTOMATIC_READING,
    ColumnChoice,
    Flag,
    Json,
    LargeTablePath,
    Output,
    TableReading,
)
from ..outputs import check_outputs
from ..progress import progress_bar
from ..purposes import NO_PURPOSE, Purpose, answer_cells, build_on, read_answers
from ..scale import NO_SCALE, Scale, connected, streams, use_threads
from ..terminal import print_fields, print_json
from ..weights import ROLE, read_weights, weight_cells
from .report import DEFAULT_PAGE, Page, report_fields, write_table_report

_FOR_THE_EYE = (".html", ".htm", ".gif", ".png", ".jpg", ".svg", ".pdf")


def train(
    table: LargeTablePath,
    /,
    *,
    output: Output,
    tune: Flag = False,
    report: Path | None = None,
    animate: Path | None = None,
    json: Json = False,
    purpose: Purpose = NO_PURPOSE,
    page: Page = DEFAULT_PAGE,
    choice: ColumnChoice = AUTOMATIC_COLUMNS,
    settings: MapSettings = DEFAULT_MAP,
    scale: Scale = NO_SCALE,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Train a map on a table and save it.

    Parameters
    ----------
    output
        The model file to write, such as model.som.
    tune
        Choose the size and the final radius on held-out rows.
    report
        Also write an interactive page, such as report.html.
    animate
        Also write a GIF of the net unfolding over the rows.
    """
    _check_paths(table, output, report, animate, scale.checkpoint)
    page.check(report)
    purpose.check()
    settings.parameters()  # refuses bad ones before the table is read
    scale.check(table, animate)
    use_threads(settings.jobs)
    streamed = streams(table, "Size limits need" if purpose.has_size_limits else None, scale.scheduler)

    from ...estimators.model import parts_of
    from ...io.models import save

    def aside(piece: "tables.Table", left_out: Mapping[str, str]) -> dict[str, Any]:
        cells = answer_cells(piece, purpose) | weight_cells(piece, choice.sample_weight)
        return cells | (page.cells(piece, left_out) if report else {})

    roles = {"label": purpose.label, "target": purpose.target, ROLE: choice.sample_weight}
    is_only_a_map = not (report or purpose.has_clusters or purpose.label or purpose.target)
    where = {"streamed": streamed, "on_cluster": scale.scheduler is not None, "only_there": is_only_a_map}
    with connected(scale.scheduler), progress_bar():
        data = read_for_training(table, reading, choice, roles, aside, **where)
        X, weights, (answers, can_learn) = data.to_train_on, read_weights(data), read_answers(data)
        som = settings.unfitted_map(X, weights)
        som, tuning = tuned(som, X, weights) if tune else (som, {})
        som = _fit(som.set_params(device=scale.device), X, weights, animate, scale.checkpoint)
        model, scores = build_on(som, data.features, answers if can_learn else None, weights, purpose)
        som = parts_of(model).som_  # LVQ moves the units, so the map is judged only now
        training = {**judge_training(som, X, weights), "left_out": data.left_out, **tuning, **scores}
        som.metadata_.update(data.metadata, training=training)
        save(model, output)
        written = report and write_table_report(model, data, answers, weights, report, table, page)
    facts = {"model": str(output), **describe_model(model)}
    if json:
        print_json({**facts, "report": written} if written else facts)
    else:
        extras = [("Animation", animate), *(report_fields(written) if written else ())]
        print_fields([*model_fields(facts), ("Saved", output), *extras])


def _check_paths(table: Path, output: Path, *others: Path | None) -> None:
    from ...io.models import EXPORTS_ONLY

    check_outputs([output, *others], inputs=tables.files_of(table))
    if output.suffix.lower() in _FOR_THE_EYE:
        raise ValueError(
            f"{output} cannot hold a model. Name it like model.som; --report writes a page, --animate a GIF, "
            "and `somkit plot` a picture."
        )
    if output.suffix.lower() in EXPORTS_ONLY or str(output) == "-":
        raise ValueError(f"{output} cannot hold a model. Name it like model.som; `somkit map` writes tables.")


def _fit(som: Any, X: Any, weights: Any, animation: Path | None, checkpoint: Path | None) -> Any:
    if animation is None:
        return som.fit(X, sample_weight=weights, checkpoint=checkpoint)
    from ...plot import animate_training

    return animate_training(som, X, animation, sample_weight=weights)

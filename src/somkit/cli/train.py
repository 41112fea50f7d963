"""somkit train"""

from typing import Any

from .describing import describe_model, model_fields
from .inputs import TrainingData, read_for_training
from .options import (
    AUTOMATIC_COLUMNS,
    AUTOMATIC_READING,
    DEFAULT_MAP,
    ColumnChoice,
    Json,
    MapSettings,
    Output,
    TablePath,
    TableReading,
)
from .outputs import check_outputs
from .progress import progress_bar
from .terminal import print_fields, print_json


def train(
    table: TablePath,
    /,
    *,
    output: Output,
    label: str | None = None,
    json: Json = False,
    choice: ColumnChoice = AUTOMATIC_COLUMNS,
    settings: MapSettings = DEFAULT_MAP,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Train a map on a table and save it.

    Parameters
    ----------
    output
        The model file to write, such as model.som.
    label
        The column with each row's class. It is never a feature.
    """
    check_outputs([output], inputs=[table])
    parameters = settings.parameters()

    from .. import SOM
    from ..formats.models import EXPORTS_ONLY, save

    if output.suffix.lower() in EXPORTS_ONLY or str(output) == "-":
        raise ValueError(f"{output} cannot hold a model. Name it like model.som; `somkit map` writes tables.")
    with progress_bar():
        data = read_for_training(table, reading, choice, {"label": label})
        som = SOM(**parameters).fit(data.features)
        som.metadata_.update(data.metadata, training=_measure(som, data))
        save(som, output)
    facts = {"model": str(output), **describe_model(som)}
    if json:
        print_json(facts)
    else:
        print_fields([*model_fields(facts), ("Saved", output)])


def _measure(som: Any, data: TrainingData) -> dict[str, Any]:
    from .. import metrics

    return {
        "rows": len(data.table),
        "rows_without_values": int(data.features.isna().all(axis="columns").sum()),
        "left_out": data.left_out,
        "quantization_error": float(metrics.quantization_error(som, data.features)),
        "topographic_error": float(metrics.topographic_error(som, data.features)),
    }

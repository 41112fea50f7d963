import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator

from somkit import SOM, SOMClassifier, SOMRegressor, load, save

X, CODES = load_iris(return_X_y=True, as_frame=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[CODES]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SOMClassifier(random_state=0), NAMES),
        (SOMClassifier(SOM((4, 5), random_state=1), method="lvq", class_weight={0: 2}), CODES),
        (SOMClassifier(FrozenEstimator(SOM((3, 3)).fit(X)), method="vote"), CODES > 0),
        (SOMRegressor(random_state=0), CODES * 1.5),
        (SOMRegressor(method="vote"), CODES),
    ],
)
def test_a_loaded_predictor_gives_the_same_answers(model, y, tmp_path):
    model.fit(X, y).som_.metadata_["label"] = "species"
    save(model, tmp_path / "first.som")
    loaded = load(tmp_path / "first.som")
    incomplete = X.mask(np.eye(150, 4, dtype=bool))
    answer = "predict_proba" if isinstance(model, SOMClassifier) else "predict"
    assert getattr(loaded, answer)(incomplete).tobytes() == getattr(model, answer)(incomplete).tobytes()
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert loaded.som_.metadata_ == {"label": "species"}
    save(loaded, tmp_path / "second.som")
    assert (tmp_path / "first.som").read_bytes() == (tmp_path / "second.som").read_bytes()
    assert clone(loaded).fit(X, y).score(X, y) > 0.8


def test_the_file_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for n_rows in (5000, 10_000):
        rows = np.random.default_rng(0).normal(size=(n_rows, 4))
        save(SOMClassifier(SOM((4, 4)), calibrate=False).fit(rows, rows[:, 0] > 0), tmp_path / "model.som")
        sizes.append((tmp_path / "model.som").stat().st_size)
    assert abs(sizes[1] - sizes[0]) < 1000  # a component more or less; a byte a row would be 5,000


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("classes", lambda classes: classes[::-1], "classes are not distinct and in order"),
        ("classes", lambda classes: classes[:2], "answers should be finite numbers of shape"),
        ("answers", lambda answers: 2 * answers, "do not add up to 1"),
        ("prior", lambda prior: prior * np.nan, "prior should be finite"),
        ("som", lambda som: None, "has no map"),
        ("units", lambda units: units + 1, "centres are not units"),
        ("units", lambda units: units - 1, "centres are not units"),
        ("metric", lambda metric: metric[:3], "metric should be"),
        ("shifts", lambda shifts: shifts.T, "shifts should be"),
        ("votes", lambda votes: votes * np.inf, "votes should be"),
    ],
)
def test_a_state_that_does_not_fit_together_is_refused(name, spoil, message):
    state = SOMClassifier(SOM((3, 3))).fit(X, NAMES).to_state()
    part = state if name in state else state["network"]
    part[name] = spoil(part[name])
    with pytest.raises(ValueError, match=message):
        SOMClassifier.from_state(state)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("classes", lambda classes: classes[::-1]),
        ("classes", lambda classes: classes + 1),
        ("anchors", lambda anchors: anchors + 9),
        ("axes", lambda axes: axes[:, :, 1:]),
        ("precisions", lambda precisions: precisions[1:]),
        ("weight", lambda weight: np.nan),
    ],
)
def test_a_mixture_that_does_not_fit_is_refused(name, spoil):
    state = SOMClassifier(SOM((3, 3)), calibrate=False).fit(X, NAMES).to_state()
    mixture = state["network"]["mixture"]
    mixture[name] = spoil(mixture[name])
    with pytest.raises(ValueError, match="Its predictor's"):
        SOMClassifier.from_state(state)

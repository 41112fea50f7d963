import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence
from sklearn.base import clone
from sklearn.datasets import load_iris

from somkit import SOM, classic, plot
from somkit.cortex import Sheet
from somkit.plot import animation


def frames_of(path):
    with Image.open(path) as film:
        return np.array([np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(film)])


def gappy_frame():
    frame = pd.DataFrame(load_iris().data[::3, :2], columns=["$a", "b$"]).assign(kind=["x", "y"] * 25)
    frame.iloc[3, 0] = np.nan
    return frame


@pytest.mark.parametrize("shape", [(12, 12), (44, 50)])
def test_the_bubble_appears_and_goes(tmp_path, shape):
    sheet = Sheet(shape, losses=lambda time: 1 if time < 5 else 20)
    runs = [sheet.run(sheet.bump(), 5, n_frames=2), sheet.run(0, 2, n_frames=1)]
    plot.animate_bubble(sheet, runs, tmp_path / "bubble.gif")
    frames = frames_of(tmp_path / "bubble.gif")
    width = frames.shape[2]
    dark = (frames[:, :, width // 3 : 3 * width // 5] < 60).sum(axis=(1, 2))
    assert len(frames) == 5
    assert dark[2] > dark[0] + 2000 and dark[4] < dark[0] + 200


def test_a_line_is_animated_from_one_recording(tmp_path):
    sheet = Sheet(30)
    plot.animate_bubble(sheet, sheet.run(sheet.bump(), 1, n_frames=3), tmp_path / "line.GIF")
    assert len(frames_of(tmp_path / "line.GIF")) == 4


def test_the_map_is_trained_once_and_exactly_as_fit_trains_it(tmp_path):
    X = np.random.default_rng(0).random((200, 2))
    som = classic.stepwise((4, 6), presentations=100, random_state=0)
    assert plot.animate_training(som, X, tmp_path / "net.gif", n_frames=6) is som
    np.testing.assert_array_equal(som.codebook_, clone(som).fit(X).codebook_)
    frames = frames_of(tmp_path / "net.gif")
    nets = frames[:, :, : frames.shape[2] // 2]
    assert 5 <= len(frames) <= 7
    assert (nets[1:] != nets[:-1]).any(axis=(1, 2)).all()


@pytest.mark.parametrize(
    ("som", "X", "features"),
    [
        (SOM((3, 5), algorithm="online"), load_iris().data, None),
        (SOM((5, 3), metric="cosine"), load_iris().data, None),
        (SOM((3, 4), wrap="columns"), load_iris().data, [3, 0]),
        (SOM((1, 5)), load_iris().data[:, :1], None),
        (SOM((3, 3)), gappy_frame(), None),
    ],
)
def test_the_last_frame_is_the_net_of_the_trained_map(som, X, features, tmp_path, monkeypatch):
    def check(figure, moving, show, n_frames, path):
        still = [artist.get_xydata().copy() for artist in moving[:1]] + [moving[1].get_offsets().copy()]
        show(0)
        assert not np.allclose(moving[1].get_offsets(), still[1])
        show(n_frames - 1)
        np.testing.assert_allclose(moving[0].get_xydata(), still[0], atol=1e-9)
        np.testing.assert_allclose(moving[1].get_offsets(), still[1], atol=1e-9)
        titles.extend(ax.get_title() for ax in figure.axes)

    titles = []
    monkeypatch.setattr(animation, "write_gif", check)
    plot.animate_training(som, X, tmp_path / "net.gif", features=features, n_frames=4)
    assert "Radius" in titles
    assert ("Gain (learning rate)" in titles) == (som.algorithm == "online")


@pytest.mark.parametrize(
    ("name", "n_frames", "cause"),
    [("net.mp4", 9, r"end in \.gif"), ("no/net.gif", 9, "folder"), ("net.gif", 10**6, "limit")],
)
def test_a_bad_request_is_refused_before_training(name, n_frames, cause, tmp_path):
    som = SOM((2, 2))
    with pytest.raises((ValueError, OSError), match=cause):
        plot.animate_training(som, load_iris().data, tmp_path / name, n_frames=n_frames)
    assert not hasattr(som, "grid_")

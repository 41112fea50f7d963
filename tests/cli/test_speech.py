from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from voice import say

from somkit import classic, load


@pytest.fixture
def recordings(somkit):
    """talk/list.csv, which names eight sounds and their timed phones. "NA" is a word like any other."""
    Path("talk").mkdir()
    lines = ["File;Word;Split;Phones"]
    for seed, (word, phones) in enumerate([("NA", "aiu"), ("07", "uia")] * 4):
        sound, timed = say(phones, seed)
        soundfile.write(f"talk/{seed}.wav", *sound)
        pd.DataFrame(timed, columns=["start_s", "end_s", "phone"]).to_csv(f"talk/{seed}.csv", index=False)
        lines.append(f"{seed}.wav;{word};{'train' if seed < 6 else 'test'};{seed}.csv")
    Path("talk/list.csv").write_text("\n".join(lines))
    soundfile.write("quiet.wav", np.zeros(4000), 8000)


def test_train_then_recognize_transcribe_and_plot(somkit, recordings):
    trained = somkit("speech train talk/list.csv --label word --where split=train -o m.som --json").json
    assert (trained["sounds"], trained["words"], trained["phones"]) == (6, ["07", "NA"], ["a", "i", "u"])
    assert (
        "Right: 2 of 2" in somkit("speech recognize m.som talk/list.csv --label word --where split=test").out
    )
    assert somkit("speech recognize m.som talk/7.wav quiet.wav").out.split()[1::2] == ["07", "(silence)"]
    assert somkit("speech recognize m.som quiet.wav talk -o words.csv").status == 0
    assert len(pd.read_csv("words.csv")) == 9
    assert somkit("speech transcribe m.som talk/6.wav").out.split()[2::3] == ["a", "i", "u"]
    assert somkit("speech transcribe m.som talk/7.wav -o phones.csv --plot path.svg").status == 0
    assert pd.read_csv("phones.csv").phone.tolist() == ["u", "i", "a"]
    assert "<svg" in Path("path.svg").read_text()


def test_a_map_without_labels_can_be_drawn(somkit, recordings):
    assert somkit("speech train talk --shape 4x5 -o m.som --json").json["shape"] == [4, 5]
    assert somkit("speech plot m.som quiet.wav -o map.png --json").json == {"output": "map.png"}
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    assert "nothing from 5 to 6" in somkit("speech plot m.som talk/0.wav --start 5 --end 6 -o map.png").error
    assert "knows no words" in somkit("speech recognize m.som talk/0.wav").error


def test_a_preset_reaches_the_map(somkit, recordings):
    assert somkit("speech train talk --preset stepwise --shape 3x4 --presentations 50 -o m.som").status == 0
    expected = classic.stepwise((3, 4), presentations=50, random_state=0)
    assert load("m.som").get_params() == expected.get_params()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("talk/0.wav --label word -o m.som", "need a table"),
        ("talk/list.csv --where split=dev -o m.som", "lists no file where split=dev"),
        ("talk --phones talk/0.csv -o m.som", "8 sounds, but --phones gives 1"),
        ("talk/list.csv -o talk/0.wav", "also an input"),
        ("talk -o m.cod", "only a .som file"),
        ("talk --preset epochwise -o m.som", "--preset needs a --shape"),
        ("absent.wav -o m.som", "absent.wav"),
        ("quiet.wav -o m.som", "quiet.wav (number 1) is silent"),
    ],
)
def test_mistakes_are_named(somkit, recordings, arguments, message):
    assert message in somkit(f"speech train {arguments}").error


def test_a_map_of_a_table_is_not_a_phonetic_map(somkit, trained):
    assert "not trained on sound" in somkit("speech recognize birds.som some.wav").error

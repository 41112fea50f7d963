import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from voice import say

import somkit
from somkit import speech
from somkit.speech import PhoneticMap
from somkit.speech.alignment import warp

# The first two have the same phones, so only their order tells them apart.
WORDS = ["aiu", "uia", "sea", "aes"]


@pytest.fixture(scope="module")
def phone_map():
    sounds, phones = zip(*(say("_aisue_easiu_", seed) for seed in range(6)), strict=True)
    return PhoneticMap().fit(sounds, phones=phones)


@pytest.fixture(scope="module")
def word_map():
    return PhoneticMap().fit([say(word, seed)[0] for seed, word in enumerate(WORDS * 3)], WORDS * 3)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
def test_a_new_utterance_gives_its_phones_and_their_times(phone_map, rate):
    sound, timed = say("usa_ie", 100, rate)
    found = phone_map.transcribe(sound)
    assert found.phone.tolist() == ["u", "s", "a", "sil", "i", "e"]
    assert np.allclose(
        found.query("phone != 'sil'")[["start", "end"]], [one[:2] for one in timed], atol=0.031
    )


@pytest.mark.parametrize("word", WORDS)
def test_a_word_is_recognised_at_any_level_rate_and_amid_quiet(word_map, word):
    for seed, (rate, gain) in enumerate([(8000, 1), (16_000, 0.01), (48_000, 1)], 100):
        (samples, _), _ = say(f"__{word}___", seed, rate)
        noisy = samples + np.random.default_rng(seed).normal(0, 0.002, len(samples))
        assert word_map.recognize((gain * noisy, rate)) == word


@pytest.mark.parametrize("channels", [[1, 1], [0, 1], [1, -1]])
@pytest.mark.parametrize("name", ["word.wav", "word.flac", "word.ogg"])
def test_stereo_files_are_read(word_map, channels, name, tmp_path):
    (samples, rate), _ = say("sea", 100, 44_100)
    soundfile.write(tmp_path / name, samples[:, None] * channels, rate)
    assert word_map.recognize(tmp_path / name) == "sea"


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32"])
def test_telephone_codings_that_allow_no_seeking_are_read(word_map, subtype, tmp_path):
    (samples, rate), _ = say("sea", 100, 8000)
    soundfile.write(tmp_path / "word.wav", samples, rate, subtype)
    assert word_map.recognize(tmp_path / "word.wav") == "sea"


def test_whole_number_samples_are_the_same_sound():
    (samples, rate), _ = say("ai")
    whole = speech.analyze(((samples * 32768).astype(np.int16), rate))
    assert np.allclose(whole.cepstra, speech.analyze((samples, rate)).cepstra, atol=0.1)


@pytest.mark.parametrize(
    "samples", [np.zeros(8000), np.full(8000, 0.3), np.random.default_rng(0).normal(0, 0.01, 8000)]
)
def test_silence_is_no_word_and_no_phone(word_map, phone_map, samples):
    assert word_map.recognize((samples, 8000)) is None
    assert phone_map.transcribe((samples, 8000)).to_numpy().tolist() == [[0, 1, "sil"]]
    assert phone_map.trajectory((samples, 8000)).tolist() == [-1] * 100
    with pytest.raises(ValueError, match="is silent"):
        PhoneticMap().fit([(samples, 8000)])


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"name,age\n" * 50, "not a sound file"), (b"RIFF\0\0", "damaged")],
)
def test_a_file_that_is_not_sound_is_named(content, message, tmp_path):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.wav .*{message}"):
        speech.analyze(tmp_path / "bad.wav")


@pytest.mark.parametrize(
    ("sound", "message"),
    [
        ((np.zeros(0), 8000), "no samples"),
        ((np.ones(40), 8000), "5 ms, too short"),
        ((np.full(800, np.nan), 8000), "NaN"),
        ((np.ones((2, 800)), 8000), r"\(samples, channels\)"),
        ((np.ones(800), 1), "rate of 1 Hz"),
        (np.ones(800), "a pair"),
    ],
)
def test_bad_samples_are_refused(sound, message):
    with pytest.raises(ValueError, match=message):
        speech.analyze(sound)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"words": ["a", "b"]}, "1 sounds, but words has 2"),
        ({"words": [None]}, "all empty"),
        ({"phones": [[(0, 180, "a")]]}, "Use seconds"),
        ({"phones": [[(0.2, 0.1, "a")]]}, "no span of time"),
        ({"phones": [pd.DataFrame({"from": [0], "to": [1], "phone": ["a"]})]}, "one column each"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        PhoneticMap().fit([say("ai")[0]], **labels)


def test_sounds_without_labels_shape_the_map():
    (labelled, timed), (other, _) = say("aiu"), say("es")
    model = PhoneticMap().fit([labelled, other], [None, 7], phones=[timed, None])
    assert model.predictor_.classes_.tolist() == ["a", "i", "u"]
    assert model.recognize(other) == 7


def test_a_map_without_labels_gives_trajectories_alone():
    sound, _ = say("ai_u")
    model = PhoneticMap(somkit.SOM((4, 5))).fit([sound])
    units = model.trajectory(sound)
    assert len(units) == len(sound[0]) // 160 and units.min() == -1 and len(set(units)) > 3
    with pytest.raises(ValueError, match="knows no phones"):
        model.transcribe(sound)
    with pytest.raises(ValueError, match="knows no words"):
        model.recognize(sound)


def test_saved_maps_give_the_same_answers(word_map, phone_map, tmp_path):
    sound, path = say("sea", 100)[0], tmp_path / "speech.som"
    speech.save(word_map, path)
    assert speech.load(path).word_distances(sound).equals(word_map.word_distances(sound))
    speech.save(phone_map, path)
    assert speech.load(path).transcribe(sound).equals(phone_map.transcribe(sound))
    assert np.array_equal(somkit.load(path).unit_labels_, phone_map.predictor_.unit_labels_)


@pytest.mark.parametrize("name", ["units", "bounds"])
def test_trajectories_that_leave_the_map_are_refused(word_map, name, tmp_path):
    speech.save(word_map, path := tmp_path / "speech.som")
    som = somkit.load(path)
    vocabulary = som.metadata_["speech"]["vocabulary"]
    vocabulary[name] = vocabulary[name] + 1000
    somkit.save(som, path)
    with pytest.raises(ValueError, match="do not fit its map"):
        speech.load(path)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "kaldi_native_fbank", None)
    with pytest.raises(ImportError, match=r"somkit\[speech\]"):
        speech.analyze(say("a")[0])


@pytest.mark.parametrize("parameters", [{"transforms": "rank"}, {"metric": "correlation"}])
def test_words_are_measured_as_the_map_measures(parameters):
    sounds = [say(word, seed)[0] for seed, word in enumerate(WORDS)]
    model = PhoneticMap(somkit.SOM((6, 6), **parameters)).fit(sounds, WORDS)
    frames = model.features(sounds[0])[speech.analyze(sounds[0]).spoken]
    units, distances = model.som_.winners(frames, 36)
    table = np.take_along_axis(distances, units.argsort(), axis=1).T.copy()
    known, totals = model.vocabulary_, np.empty(len(WORDS))
    warp(table, known.units, known.bounds, np.empty(len(frames)), totals)
    np.testing.assert_allclose(model.word_distances(sounds[0])[WORDS], totals, rtol=1e-6)

"""Nothing on the way in destroys the signal."""

import jax
import numpy as np
import pandas as pd
import pytest

import ssl_seq
from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from tests.support import assert_repeats, few_labels
from tests.table_support import TEST, TEST_TRUTH, TRUTH, X, assert_refused, hmm, long_table, predictions
from tests.tagging_support import corpus

CLASSES = np.arange(80) % 2


def pulses(seed, noise=0.01):
    random = np.random.default_rng(seed)
    sequences = random.normal(0, noise, (80, 5000))
    for sequence, label, start in zip(sequences, CLASSES, random.integers(4980, size=80), strict=True):
        sequence[start : start + 20] += 1 + 2 * label
    return sequences


@pytest.mark.parametrize(("method", "noise"), [("auto", 0.01), ("auto", 1e-6), ("hmm", 0.01)])
def test_short_pulses_keep_their_heights(method, noise):
    model = SequenceClassifier(method).fit(pulses(0, noise), few_labels(CLASSES, 10))
    assert model.score(pulses(1, noise), CLASSES) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_pulses_survive_beside_a_wild_frame_and_without_the_lengths(sign):
    sequences = sign * pulses(0)
    sequences[0, 0] = sign * 1e9
    frames = sequences.reshape(-1, 1)
    peaks = np.abs(ssl_seq.fit_standardizer(frames)(frames)).reshape(80, -1).max(1)
    assert peaks[1::2].min() > 1.5 * peaks[2::2].max()
    assert peaks[0] < 2 * peaks[1]


def test_one_wild_frame_does_not_flatten_a_channel_that_seldom_moves():
    frames = np.zeros((100_000, 1))
    frames[::1000] = np.arange(100)[:, None] % 3 + 1
    frames[7] = 1e9
    assert np.diff(ssl_seq.fit_standardizer(frames)(np.array([[0.0], [1], [2], [3]]))[:, 0]).min() > 1


def test_a_mark_for_failed_readings_is_clipped_however_many_sequences_have_it():
    frames = np.random.default_rng(0).normal(size=(100_000, 1))
    frames[::500] = -9999
    standard = ssl_seq.fit_standardizer(frames)(frames)
    assert standard.min() > -10
    assert standard[1::500].std() == pytest.approx(1, abs=0.15)


def sines(seed, length, random_phase):
    random = np.random.default_rng(seed)
    waves = np.sin(2 * np.pi * np.arange(length) / 20 + random_phase * random.uniform(0, 7, (80, 1)))
    return (1 + CLASSES[:, None]) * waves + random.normal(0, 0.001, waves.shape)


@pytest.mark.parametrize(("length", "random_phase"), [(50_000, False), (20 * 384, True)])
def test_no_period_aliases_with_a_sample(length, random_phase):
    # The other views read every frame, or far more of them, and so would hide a fault of these.
    model = SequenceClassifier(features="streams").fit(sines(0, length, random_phase), few_labels(CLASSES, 10))
    assert model.score(sines(1, length, random_phase), CLASSES) == 1


def test_sequences_that_start_at_rest_are_not_clipped():
    block = np.random.default_rng(0).normal(size=(100_000, 8)) * np.r_[0.001, np.ones(7)]
    frames = block.reshape(-1, 1)
    standardizer = ssl_seq.fit_standardizer(frames)
    np.testing.assert_allclose(standardizer(frames), (frames - standardizer.center) / frames.std(), atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "iha"])
def test_a_row_of_weight_zero_is_left_out(method):
    labels, wrong = few_labels(TRUTH), [*(TEST_TRUTH[:35] + 1) % 3, "stray"]
    extra = [*TEST[:30], *(1e4 * x for x in TEST[30:36])]
    weighted = SequenceClassifier(method, 3).fit(extra + X, wrong + labels, [0] * 36 + [1] * 60)
    plain = SequenceClassifier(method, 3).fit(X, labels)
    assert_repeats(weighted.predict_proba(TEST), plain.predict_proba(TEST))
    assert weighted.transduction_.tolist() == [*plain.predict(extra), *plain.transduction_]


def test_a_label_of_weight_zero_says_nothing_in_the_functional_api():
    method, key = ssl_seq.make_method("auto", states=3), jax.random.key(0)
    _, pool, shared = method.preparation(ssl_seq.pack(X), key)

    def scores(shift):
        labels, weights = np.r_[TRUTH[:6], (TRUTH[6:42] + shift) % 3], np.r_[np.ones(6), np.zeros(36), np.ones(18)]
        task = ssl_seq.make_task(pool, np.arange(42), labels, 3, key, weights=weights, shared=shared)
        return jax.nn.softmax(method.models(ssl_seq.fit(method, task))["hcrf"](pool) / pool.max_length)

    assert_repeats(scores(1), scores(0))
    assert np.mean(scores(1).argmax(1) == TRUTH) > 0.95


def test_a_sentence_of_weight_zero_brings_no_tag():
    sentences, tags = corpus(14)
    weighted = SequenceTagger("crf").fit([["a", "nation"], *sentences], [["NOUN", "I-NP"], *tags], [0] + [1] * 14)
    assert_repeats(
        weighted.predict_proba(sentences), SequenceTagger("crf").fit(sentences, tags).predict_proba(sentences)
    )


def swings(seed, rate, name="time", unit=1.0):
    """Two seconds of swinging at 2 or 4 Hz."""
    random, times = np.random.default_rng(seed), np.arange(2 * rate) / rate
    waves = [np.sin(4 * np.pi * (1 + label) * times + random.uniform(0, 7))[:, None] for label in CLASSES]
    return long_table(waves, CLASSES, **{name: [times / unit] * 80})


@pytest.fixture(scope="module")
def at_50_hz():
    return SequenceClassifier().fit(swings(0, 50))


@pytest.mark.parametrize(
    "table",
    [
        swings(1, 100),
        swings(1, 25),
        swings(1, 1000),
        swings(1, 100, "time_ms", 1e-3),
        swings(1, 100, "t").sample(frac=1, random_state=0),
        swings(1, 50, unit=1e-3),
        swings(1, 100).assign(time=lambda table: pd.to_datetime(table.time, unit="s")),
        swings(1, 100).assign(time=lambda table: pd.to_datetime(table.time, unit="s").dt.strftime("%H:%M:%S.%f")),
    ],
    ids=["100 Hz", "25 Hz", "1 kHz", "time_ms", "t, shuffled", "another unit", "dates", "clock times"],
)
def test_input_is_resampled_to_the_models_step(at_50_hz, table):
    assert at_50_hz.score(table, table.groupby("sequence").label.first()) == 1
    assert list(map(len, at_50_hz.align(table))) == [len(table) // 80] * 80


def test_a_saved_model_keeps_its_step_and_a_doubtful_unit_is_refused(at_50_hz, command):
    at_50_hz.save("m")
    swings(1, 100).to_csv("fast.csv", index=False)
    swings(1, 50, unit=1 / 50).to_csv("counted.csv", index=False)
    assert_refused(command("predict --model m --input counted.csv"), "one unit", "--time_step 0.02")
    for given in "fast.csv", "counted.csv --time_step 0.02":
        assert predictions(command(f"predict --model m --input {given}")).label.tolist() == list(map(str, CLASSES))


def test_training_data_at_two_rates_is_brought_to_one():
    mixed = pd.concat([swings(0, 50)[: 50 * 100], swings(0, 100)[50 * 200 :]])
    mixed["label"] = mixed.label.where(mixed.index < 1000)
    assert SequenceClassifier().fit(mixed).transduction_.tolist() == CLASSES.tolist()


def test_uneven_times_are_never_resampled():
    random = np.random.default_rng(0)
    visits = [np.cumsum(random.exponential(random.uniform(1, 9), len(x))) for x in X]
    timed = hmm().fit(long_table(X, time=visits), TRUTH).predict_proba(long_table(X, time=visits))
    np.testing.assert_array_equal(timed, hmm().fit(X, TRUTH).predict_proba(X))


def test_padding_with_nan_is_no_part_of_a_sequence():
    def padded(sequences):
        return np.stack([np.pad(x, [(0, 40 - len(x)), (0, 0)], constant_values=np.nan) for x in sequences])

    model = hmm().fit(padded(X), TRUTH)
    np.testing.assert_array_equal(model.predict_proba(padded(TEST)), hmm().fit(X, TRUTH).predict_proba(TEST))
    path, (bare,) = model.align(padded(TEST))[0], model.align(TEST[:1])
    assert path.tolist() == [*bare, *[bare[-1]] * (40 - len(bare))]

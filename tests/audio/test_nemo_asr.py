import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from recordings import decode, recording, write_wav
from running import apply_to_one, assert_same, make, samples

import stoker
from stoker import fn, types
from stoker.errors import ArgumentError, BadSampleWarning, DataError

RAMP = np.arange(16000, dtype=np.int16)  # one second
ENTRIES = [
    {"audio_filepath": "wavs/é.wav", "duration": 1, "text": "déjà vu 😀"},
    {"audio_filepath": "wavs/é.wav", "offset": 0.25, "duration": 0.5, "text": "42"},
    {"audio_filepath": "wavs/é.wav", "offset": 0.75},
]
EXPECTED = [(0, 16000, "déjà vu 😀"), (4000, 8000, "42"), (12000, 4000, "")]


def lines(entries, **options):
    return "".join(json.dumps(entry, **options) + "\n" for entry in entries)


@pytest.fixture(autouse=True)
def data_set(tmp_path, monkeypatch):
    """The working directory has the folder "set", with a recording and a manifest."""
    monkeypatch.chdir(tmp_path)
    Path("set/wavs").mkdir(parents=True)
    write_wav("set/wavs/é.wav", RAMP)
    save(ENTRIES)


def save(content, path="set/train.json", encoding="utf-8"):
    """An entry's recording is the ramp, unless it names another."""
    if not isinstance(content, str):
        content = lines({"audio_filepath": "wavs/é.wav", **entry} for entry in content)
    Path(path).write_bytes(content.encode(encoding))
    return path


def pipeline(paths="set/train.json", batch_size=1, **arguments):
    arguments = {"dtype": types.INT16, **arguments}
    graph = lambda: fn.readers.nemo_asr(manifest_filepaths=paths, **arguments)
    return make(graph, batch_size=batch_size, prefetch_queue_depth=1)


def read(paths="set/train.json", **arguments):
    """The outputs of each sample."""
    return [[x[0] for x in batch] for batch in stoker.Loader(pipeline(paths, **arguments))]


def summary(paths="set/train.json", **arguments):
    """Each sample's first value, length and text."""
    return [(audio[0], len(audio), text) for audio, _, text in read(paths, **arguments)]


def durations(paths="set/train.json", **arguments):
    return stoker.audio.manifest_durations(paths, **arguments).tolist()


CLEAN = lines(ENTRIES)
NESTED = {"words": [{"text": "no", "offset": 9}], "source": {"audio_filepath": None}, "id": 7}
FORMS = {
    "clean": (CLEAN, "utf-8"),
    "unescaped": (lines(ENTRIES, ensure_ascii=False), "utf-8"),
    "bom": (CLEAN, "utf-8-sig"),
    "utf-16": (lines(ENTRIES, ensure_ascii=False), "utf-16"),
    "crlf and blank lines": ("\r\n" + CLEAN.replace("\n", "\r\n \r\n"), "utf-8"),
    "no last newline": (CLEAN.strip(), "utf-8"),
    "pretty": (lines(ENTRIES, indent=2), "utf-8"),
    "a list": (json.dumps(ENTRIES), "utf-8"),
    "extra fields": (lines({**NESTED, **entry, "z": NESTED} for entry in ENTRIES), "utf-8"),
    "other types": (CLEAN.replace('"42"', "42").replace("0.25", '"0.25"'), "utf-8"),
    "padded text": (CLEAN.replace('"42"', r'"42\u0000"'), "utf-8"),
    "backslashes": (CLEAN.replace("/", "\\\\"), "utf-8"),
    **{
        json.dumps(missing): (
            lines(dict.fromkeys(["offset", "duration", "text"], missing) | x for x in ENTRIES),
            "utf-8",
        )
        for missing in (None, np.nan)
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_is_read_however_it_was_saved(form):
    content, encoding = FORMS[form]
    assert summary(save(content, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"}', "has no `audio_filepath`"),
        ('{"audio_filepath": ["a", "b"]}', "must be a path, but is a list"),
        ('{"audio_filepath": null}', "must be a path, but is null"),
        ('{"audio_filepath": "a", "duration": "1,5"}', 'number of seconds, but is "1,5"'),
        ('{"audio_filepath": "a", "offset": Infinity}', "`offset` must be a number of seconds"),
        ('{"audio_filepath": "a", "text": ["a"]}', "`text` must be a string"),
        ('{"audio_filepath": "a", "text": "é"}', "0xe9, which is not UTF-8"),
        ("{'audio_filepath': 'a'}", "a key in double quotes"),
        ('{"audio_filepath": "a", "te', "closing quote"),
        ('"a.wav"', "an entry must be an object"),
    ],
)
def test_a_malformed_entry_is_named(line, cause):
    save(f"{CLEAN}{line}\n{CLEAN}", encoding="latin-1")
    with pytest.raises(DataError, match=rf'"set/train\.json", line 4, .*{cause}'):
        pipeline().build()


def test_text_is_bytes_to_a_program_for_dali():
    text = pipeline(batch_size=3).run()[2]
    assert text.layout() == ""
    assert [x.tobytes().decode() for x in samples(text)] == [x[2] for x in EXPECTED]


def test_several_manifests_each_have_their_folder_and_their_count():
    Path("other").mkdir()
    write_wav("other/b.wav", RAMP + 5)
    other = save([{"audio_filepath": "b.wav"}], "other/train.json")
    got = read(["set/train.json", save("", "empty.json"), other], read_text=False, read_idxs=True)
    assert [(x[0][0], *x[2]) for x in got] == [(0, 0), (4000, 1), (12000, 2), (5, 0)]


def test_paths_may_start_from_the_working_directory_or_a_root():
    from_here = save(CLEAN.replace("wavs/", "set/wavs/"), "set/wavs/train.json")
    assert summary(from_here) == EXPECTED
    assert summary(save(CLEAN, "train.json"), file_root="set") == EXPECTED
    assert summary(shutil.make_archive("all", "zip", "set") + "/train.json") == EXPECTED


def test_paths_that_fit_both_places_are_refused():
    Path("wavs").symlink_to("set/wavs")
    assert summary() == EXPECTED
    Path("wavs").unlink()
    Path("wavs").mkdir()
    write_wav("wavs/é.wav", RAMP + 1)
    with pytest.raises(ArgumentError, match=r'file_root="set/" or file_root="\."'):
        summary()
    assert [summary(file_root=root)[0][0] for root in ("set", ".")] == [0, 1]


def test_a_missing_recording_is_not_taken_from_the_other_place():
    write_wav("b.wav", RAMP)
    save([{}, {"audio_filepath": "b.wav"}] + [{}] * 98)
    with pytest.raises(stoker.Error, match=r"set/b\.wav"):
        summary()


def test_limits_keep_the_durations_that_equal_them():
    save([{"duration": x} for x in (0.09, 0.1, 0.7, 0.71)] + [{}])
    assert durations(max_duration=0.7) == [0.09, 0.1, 0.7, 1]
    with pytest.warns(UserWarning, match="entries with no `duration`; 1 in all"):
        assert durations(min_duration=0.1, max_duration=0.7) == [0.1, 0.7]
    with pytest.raises(DataError, match="no entries within `min_duration`"):
        durations(save([{"duration": 1}]), min_duration=2)


def test_durations_open_only_the_recordings_that_they_must():
    save([{"audio_filepath": "gone.wav", "duration": 3.5}, {"offset": 0.75}])
    assert durations() == [3.5, 0.25]


def test_an_offset_past_the_end_is_a_bad_sample():
    save([{"offset": 0.5, "duration": 0.51}, {"offset": 1.5}, {"offset": 1e300}])
    loader = stoker.Loader(pipeline(), on_error="replace", max_errors=2)
    with pytest.warns(BadSampleWarning) as caught:
        got = [(batch.valid[0], batch[0].shape) for batch in loader]
    assert got == [(True, (1, 8000)), (False, (1, 8000)), (False, (1, 8000))]
    assert '"set/train.json" is 1.5 s, past the recording\'s end at 1 s' in str(caught[0].message)


def test_a_part_is_resampled_by_itself():
    options = {"quality": 20, "antialias": True}
    audio, rate, _ = read(sample_rate=6000, **options)[1]
    part = apply_to_one(fn.audio_resample, RAMP[4000:12000], in_rate=16, out_rate=6, **options)
    assert rate == 16000
    np.testing.assert_allclose(audio, part, atol=1)


def test_a_loader_makes_padded_buckets_and_resumes():
    entries = [{"offset": i / 64, "duration": (1 + i % 8) / 32, "text": str(i)} for i in range(24)]
    save(entries)
    keys = stoker.buckets.by_length(np.array(durations()) * 16000, limits=[2000, 4000])
    start = lambda: stoker.Loader(
        pipeline(batch_size=4), shuffle=True, seed=1, buckets=keys.astype(int), pad=True
    )
    loader = start()
    batches = iter(loader)
    first, state, rest = next(batches), loader.state_dict(), list(batches)
    for batch in [first, *rest]:
        assert batch[2] == [str(i) for i in batch.indices]
        assert batch[0][:, 0].tolist() == [250 * i for i in batch.indices]
        assert batch.bucket - 2000 < batch[0].shape[1] <= batch.bucket
    resumed = start()
    resumed.load_state_dict(state)
    assert [batch[2] for batch in resumed] == [batch[2] for batch in rest]
    save([{**entries[0], "offset": 0.5}, *entries[1:]])
    with pytest.raises(stoker.Error, match="data"):
        start().load_state_dict(state)


@pytest.fixture(scope="module")
def long_recordings(tmp_path_factory):
    values = np.random.default_rng(0).integers(-9999, 9999, 16000 * 600, np.int16)
    wav = write_wav(tmp_path_factory.mktemp("audio") / "long.wav", values)
    return values, {"wav": wav, "flac": recording("long.flac", "-compression_level 0", wav)}


@pytest.mark.parametrize(("form", "scheme"), [("wav", "http"), ("flac", "s3")])
def test_little_of_a_long_remote_recording_is_fetched(server, long_recordings, form, scheme):
    values, paths = long_recordings
    (server.root / "a b").symlink_to(paths[form])
    starts = [400, 100, 595]
    entries = [{"audio_filepath": "a b", "offset": x, "duration": 5} for x in starts]
    save(entries, server.root / "train.json")
    for (audio, _, _), x in zip(read(getattr(server, scheme)("train.json")), starts, strict=True):
        assert_same(audio, values[x * 16000 : (x + 5) * 16000])
    assert server.sent < paths[form].stat().st_size / 6


def test_a_part_of_a_lossy_recording_equals_that_slice():
    path = recording("a.mp3")
    save([{"audio_filepath": str(path), "offset": 1, "duration": 0.5}])
    assert_same(read(downmix=False)[0][0], decode(path, dtype=types.INT16)[44100:66150])

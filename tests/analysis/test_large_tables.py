"""Training and classifying on tables that come in many parts."""

import numpy as np
import pandas as pd
import pytest

import seqdiscrim as sd
from seqdiscrim.analysis import labels, row_summary
from seqdiscrim.discriminant import RuleOptions
from seqdiscrim.errors import DataError
from seqdiscrim.formats import shelf
from seqdiscrim.formats.tables import features


@pytest.fixture
def frame(monkeypatch):
    """Classes come one after another and out of order, and some rows have none."""
    monkeypatch.setattr(features, "PART_BYTES", 2000)
    codes = np.repeat([2, 3, 0, 1], [900, 200, 700, 600])
    values = np.random.default_rng(0).normal(size=(len(codes), 3)) + codes[:, None]
    table = pd.DataFrame(values, range(1, len(codes) + 1), ["u", "v", "w"])
    return table.assign(label=np.array(["a", "b", "c", ""])[codes])


@pytest.mark.parametrize("options", [{}, {"method": "quadratic"}, {"shrinkage": 0.3}])
def test_parts_give_the_model_of_the_whole(tmp_path, monkeypatch, frame, options):
    path = tmp_path / "table.csv"
    frame.to_csv(path, index=False)
    expected = sd.train(frame, **options).classify(frame)
    pd.testing.assert_frame_equal(
        sd.train(path, table=True, **options).classify(frame), expected, check_exact=True
    )
    monkeypatch.setattr(row_summary, "SAMPLE_VALUES", 4000)
    batches = list(sd.train(path, table=True, **options).classify_batches(path, table=True))
    assert len(batches) > 10
    calls = pd.concat(batches)
    numbers = expected.select_dtypes("number").columns.drop("typicality")
    pd.testing.assert_frame_equal(calls[numbers], expected[numbers], rtol=1e-9)
    # Only a shrunken rule's typicality rests on the sample.
    assert np.allclose(
        calls.typicality, expected.typicality, atol=0.05 if "shrinkage" in options else 1e-9
    )


def test_levels_may_first_appear_in_any_part(tmp_path, monkeypatch, frame):
    monkeypatch.setattr(row_summary, "SAMPLE_VALUES", 4000)
    sites = np.resize(["north", "south"], len(frame))
    sites[2000::3], sites[1000] = "east", "void"  # The second is in a row with no label.
    frame.assign(site=sites).to_csv(tmp_path / "table.csv", index=False)
    model = sd.train(tmp_path / "table.csv", table=True, categorical="site")
    by_hand = frame.assign(north=1 * (sites == "north"), south=1 * (sites == "south"))
    pd.testing.assert_frame_equal(
        model.classify(frame.assign(site=sites)[1500:]),
        sd.train(by_hand).classify(by_hand[1500:]),
        rtol=1e-9,
    )


def test_an_id_repeated_in_a_later_part_is_refused(tmp_path, frame):
    names = [f"s{i}" for i in range(len(frame) - 1)]
    frame.drop(columns="label").assign(id=[*names, "s3"]).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(DataError, match="the id 's3' is repeated"):
        sd.train(tmp_path / "t.csv", dict(zip(names, frame.label[:-1], strict=True)), table=True)


def test_the_sample_is_even_however_the_rows_come(monkeypatch):
    monkeypatch.setattr(row_summary, "SAMPLE_VALUES", 4000)
    summary = row_summary.RowSummary(RuleOptions("linear"), seed=0)
    for part in np.array_split(np.arange(20_000), 7):
        summary.add(part[:, None].astype(float), part // 5000)
    _, (rows, codes) = summary.finish(np.arange(4))
    assert len(np.unique(rows)) == 2000
    assert np.array_equal(rows[:, 0] // 5000, codes)
    assert np.allclose(np.bincount(codes), 500, atol=60)


def test_a_value_too_large_is_found_in_its_row(tmp_path, monkeypatch, frame):
    monkeypatch.setattr(row_summary, "SAMPLE_VALUES", 4000)
    frame.loc[2300, "v"] = 1e200
    frame.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(DataError) as whole:
        sd.train(frame)
    with pytest.raises(DataError) as cut:
        sd.train(tmp_path / "table.csv", table=True)
    assert str(cut.value) == str(whole.value)


@pytest.mark.parametrize("numbered_groups", [2, 100])
def test_a_label_table_on_disk_and_in_any_order(tmp_path, monkeypatch, frame, numbered_groups):
    """It gives what the same labels and groups give as columns beside the features."""
    frame = frame.assign(group=[f"g{row % 7}" for row in frame.index])
    expected = sd.evaluate(frame, cv="groups").to_dict()["estimates"]
    monkeypatch.setattr(shelf, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(labels, "_MOST_NUMBERED_GROUPS", numbered_groups)
    rows, table = tmp_path / "rows.csv", tmp_path / "labels.csv"
    frame[["u", "v", "w"]].to_csv(rows)
    shuffled = frame[["label", "group"]].sample(frac=1, random_state=0)
    shuffled.to_csv(table)
    assert sd.evaluate(rows, table, table=True, cv="groups").to_dict()["estimates"] == expected
    frame[["u", "v", "w"]].drop([9, 1000, 2000]).to_csv(rows)  # The second has no label.
    first = next(name for name in shuffled.index if name in (9, 2000))
    with pytest.raises(DataError, match=f"not in the input, 2 in all, such as '{first}'"):
        sd.train(rows, table, table=True)

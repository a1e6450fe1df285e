from pathlib import Path

import pytest

from csasr.errors import CsasrError
from csasr.study.arms import hours_curve, load_arms

EGS = Path(__file__).parents[2] / "egs"
STUDIES = [path for path in sorted(EGS.glob("*/conf/*.yaml")) if "\narms:" in path.read_text()]


def load(tmp_path, text, *overrides):
    (tmp_path / "recipes").mkdir(exist_ok=True)
    (tmp_path / "recipes" / "base.yaml").write_text("train: {epochs: 7}\nlm: {text: [base.txt]}")
    (tmp_path / "study.yaml").write_bytes(text.encode())
    return load_arms(tmp_path / "study.yaml", tmp_path / "work", overrides)


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.name)
def test_no_two_arms_of_a_shipped_study_are_the_same(path, tmp_path):
    arms = load_arms(path, tmp_path)
    assert len({(arm.method, arm.runs[0].config.model_dump_json()) for arm in arms}) == len(arms)


def test_an_arm_wins_over_the_command_line_and_that_over_the_files(tmp_path):
    text = """\ufeffbase: recipes/base.yaml\r
set: {train.epochs: 6, lm.order: 2}\r
arms:\r
  first:\r
  second: {set: {train.epochs: 4, lm.text: [own.txt]}, seeds: [3, 1]}\r
"""
    first, second = load(tmp_path, text, "train.epochs=5")
    assert (first.against, second.against) == (None, "first")
    assert [run.config.train.seed for run in second.runs] == [3, 1]
    ours, theirs = first.runs[0].config, second.runs[0].config
    assert (ours.train.epochs, theirs.train.epochs, theirs.lm.order) == (5, 4, 2)
    assert ours.lm.text == [tmp_path / "recipes" / "base.txt"]
    assert theirs.lm.text == [tmp_path / "own.txt"]


def test_arms_that_differ_in_method_alone_have_one_config(tmp_path):
    text = "base: recipes/base.yaml\narms: {a: {seeds: [0, 1]}, b: {method: mbr}}"
    a, b = load(tmp_path, text)
    assert a.runs[0].config == b.runs[0].config
    assert [run.config.decode.methods for run in a.runs] == [["1best", "mbr"], ["1best"]]


def test_the_curve_has_the_arms_with_less_speech_and_their_reference(tmp_path):
    text = """base: recipes/base.yaml
arms: {all: , other: {set: {lm.order: 2}}, less: {set: {prepare.train_hours: 1}}}"""
    assert hours_curve(load(tmp_path, text)) == ["all", "less"]


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ("{a: {sets: {}}}", "arms.a: unknown key 'sets'. Did you mean 'set'?"),
        ("{a: {set: {train.epoch: 3}}}", "the arm 'a' of"),
        ("{a: {against: b}}", "the arm 'a' is against 'b'"),
        ("{a: {against: a}}", "not another arm"),
        ("{a: {seeds: [1, 1]}}", "a seed is given twice"),
        ("{a: {set: {train.seed: 1}}}", "Use 'seeds:'"),
        ("{a: {set: {train: {seed: 1}}}}", "Use 'seeds:'"),
        ("{a: , a: }", "the key 'a' is given twice"),
        ("{../a: }", "should match pattern"),
        ("{}", "at least 1 item"),
    ],
)
def test_a_mistake_is_named(tmp_path, arms, message):
    with pytest.raises(CsasrError) as error:
        load(tmp_path, f"base: recipes/base.yaml\narms: {arms}")
    assert message in str(error.value)


def test_nested_keys_change_only_what_they_name(tmp_path):
    [arm] = load(tmp_path, "base: recipes/base.yaml\narms: {a: {set: {train: {copies: 2}}}}")
    assert (arm.runs[0].config.train.epochs, arm.runs[0].config.train.copies) == (7, 2)

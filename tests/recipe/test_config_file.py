import shlex
from pathlib import Path

import pytest

from csasr.errors import CsasrError
from csasr.recipe.config_file import DEMO_CONFIG, dump_config, load_config

CONF = Path(__file__).parents[2] / "egs" / "hinglish_8k" / "conf"
RECIPES = [path for path in sorted(CONF.glob("*.yaml")) if "\narms:" not in path.read_text()]


def load(tmp_path, text, *overrides):
    path = tmp_path / "conf" / "my.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return load_config(path, overrides)


@pytest.mark.parametrize("path", [DEMO_CONFIG, *RECIPES], ids=str)
def test_a_shipped_config_loads_and_so_does_its_dump(path, tmp_path):
    config = load_config(path)
    assert load(tmp_path, dump_config(config)) == config


def test_paths_start_from_the_file_or_for_overrides_from_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load(tmp_path, "lm: {text: [a.txt]}\ncorpus: {source: x}", "corpus.source=calls")
    assert config.lm.text == [tmp_path / "conf" / "a.txt"]
    assert config.corpus.source == tmp_path / "calls"


def test_a_source_on_the_command_line_replaces_the_script(tmp_path):
    corpus = load(tmp_path, "corpus: {script: make.py}", "corpus.source=/calls").corpus
    assert (corpus.source, corpus.script) == (Path("/calls"), None)


@pytest.mark.parametrize(
    "setting",
    [
        "corpus: {script: make.py}",
        f"corpus: {{script: {CONF}/../../../local/../tests/conftest.py}}",
        "prepare: {allow_commands: true}",
        "cluster: {scheduler: 'tcp://localhost:1'}",
    ],
    ids=["script", "script beside ours", "commands", "scheduler"],
)
def test_only_the_command_line_lets_code_run(tmp_path, setting):
    with pytest.raises(CsasrError, match="lets code run") as refusal:
        load(tmp_path, setting)
    [override] = shlex.split(str(refusal.value).partition("add --set ")[2])
    config = load(tmp_path, setting, override)
    assert config.corpus.script or config.prepare.allow_commands or config.cluster.scheduler


def test_a_python_tag_is_not_run(tmp_path):
    with pytest.raises(CsasrError, match="not valid YAML"):
        load(tmp_path, f"lm: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert not (tmp_path / "made").exists()


def test_aliases_work_but_cannot_multiply_without_end(tmp_path):
    assert load(tmp_path, "lm: {order: &n 2, token_order: *n}").lm.token_order == 2
    rows = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9 if n else 1}]\n" for n in range(12)]
    for text in "".join(rows), "lm: &a {text: *a}":
        with pytest.raises(CsasrError, match="with its aliases"):
            load(tmp_path, text)


def test_a_config_as_people_save_and_type_it(tmp_path):
    text = "\ufefftrain:\r\n  learning_rate: 1e-3\r\nmodel:\r\nlm:\r\n  text: a.txt\r\n"
    config = load(tmp_path, text, "train.loss.lal_weight=0")
    assert (config.train.learning_rate, config.train.loss.lal_weight) == (0.001, 0)
    assert config.lm.text == [tmp_path / "conf" / "a.txt"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: {epoch: 3}", "my.yaml: train: unknown key 'epoch'. Did you mean 'epochs'?"),
        ("train: {epochs: -1}", "train.epochs: Input should be greater than or equal to 0, not -1"),
        ("train: {epochs: 0}", "epochs can be 0 only with a trained model"),
        ("train: {epochs: many}", "train.epochs: Input should be a valid integer"),
        ("model: {blocks: 6}", "lid_blocks [4, 8] must lie within the 6 blocks"),
        (
            "lm: {order: 2}\nlm: {order: 3}",
            "my.yaml:2: not valid YAML: the key 'lm' is given twice",
        ),
        ("train:\n\tepochs: 3", "my.yaml:2: not valid YAML"),
        ("- train", "a config is a mapping"),
        ("a: !!python/object/apply:print [1]", "not valid YAML"),
        ("a: " + "[" * 5000, "not valid YAML"),
        ("corpus: {source: a, script: b}", "either source or script"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(CsasrError) as error:
        load(tmp_path, text)
    assert message in str(error.value)


def test_an_override_needs_a_value(tmp_path):
    with pytest.raises(CsasrError, match="write key=value"):
        load(tmp_path, "", "train.epochs")

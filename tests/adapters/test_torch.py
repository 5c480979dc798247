import copy
import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import ConcatDataset, DataLoader, Subset, TensorDataset, default_collate

from pandas_nnstd import NnstdError, Spec
from pandas_nnstd.torch import InputLayer, dataset

pytestmark = pytest.mark.extras

CODINGS = {"town": "index", "shop": "index", "sold": "index"}


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    towns = random.integers(20, size=300)
    return pd.DataFrame(
        {
            "town": [f"town {number}" for number in towns],
            "price": random.normal(size=300),
            "shop": random.choice(["kiosk", "mall", "web"], 300),
            "sold": np.where(towns % 2, "yes", "no"),
        }
    )


@pytest.fixture
def encoded(sales):
    return sales.nnstd.fit_transform(target="sold", codings=CODINGS)


def test_rows_are_those_of_xy(encoded):
    X, y = encoded.nnstd.xy()
    rows = dataset(encoded)
    assert len(rows) == 300
    torch.testing.assert_close(rows[7], (torch.from_numpy(X[7]), torch.tensor(y[7])))


@pytest.mark.parametrize(
    "load",
    [
        lambda rows: DataLoader(rows, 64),
        lambda rows: DataLoader(rows, 64, shuffle=True, drop_last=True, generator=torch.Generator().manual_seed(0)),
        lambda rows: DataLoader(rows, None),
        lambda rows: DataLoader(rows, 64, num_workers=1),
        lambda rows: DataLoader(Subset(rows, [5, -1, 5, 200]), 3),
        lambda rows: DataLoader(ConcatDataset([rows, rows]), 64),
        lambda rows: DataLoader(rows, 64, collate_fn=lambda batch: [y for _, y in batch]),
        lambda rows: DataLoader(rows, 64, collate_fn=lambda batch: default_collate(batch[::2])),
        lambda rows: DataLoader(rows, 64, collate_fn=lambda batch: default_collate([row for row in batch if row[1]])),
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_loads_as_a_tensor_dataset_does(encoded, load):
    plain = TensorDataset(*map(torch.from_numpy, encoded.nnstd.xy()))
    torch.testing.assert_close(list(load(dataset(encoded))), list(load(plain)), rtol=0, atol=0)


def test_batches_are_not_stacked_from_rows(encoded):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        list(DataLoader(dataset(encoded), 300))
    calls = [event.name for event in profile.events()]
    assert calls.count("aten::index") == 2
    assert "aten::stack" not in calls


def test_rows_with_no_target_hold_x_alone(sales, encoded):
    new = sales.drop(columns="sold").nnstd.transform(encoded.nnstd.spec)
    (X,) = next(iter(DataLoader(dataset(new), 300)))
    np.testing.assert_array_equal(X, encoded.nnstd.xy()[0])


def test_wrong_arguments_are_named(sales, encoded):
    with pytest.raises(NnstdError, match="carries no spec"):
        dataset(sales)
    with pytest.raises(NnstdError, match="not tuple"):
        dataset(encoded.nnstd.xy())
    with pytest.raises(NnstdError, match="A Spec is needed"):
        InputLayer(encoded)
    with pytest.raises(NnstdError, match="Did you mean 'town__index'"):
        InputLayer(encoded.nnstd.spec, widths={"town_index": 4})
    with pytest.raises(NnstdError, match="1 or more"):
        InputLayer(encoded.nnstd.spec, widths=0)


def test_gives_the_dense_columns_and_then_each_embedding(encoded):
    layer = InputLayer(encoded.nnstd.spec, widths={"town__index": 3})
    parts = {name: torch.from_numpy(part) for name, part in encoded.nnstd.xy(split=True)[0].items()}
    towns, shops = (embedding.weight for embedding in layer.embeddings)
    expected = torch.cat([parts["dense"], towns[parts["town__index"]], shops[parts["shop__index"]]], dim=1)
    X = dataset(encoded).tensors[0]
    assert (towns.shape, shops.shape, layer.out_features) == ((22, 3), (5, 4), 8)
    torch.testing.assert_close(layer(X), expected)
    torch.testing.assert_close(layer(X[0]), expected[0])
    torch.testing.assert_close(layer(X.view(30, 10, 3)), expected.view(30, 10, 8))


@pytest.mark.parametrize("codings", [{}, CODINGS])
def test_the_output_has_the_models_dtype(sales, codings):
    encoded = sales.nnstd.fit_transform(codings=codings, dtype="float64")
    layer, (X,) = InputLayer(encoded.nnstd.spec), dataset(encoded).tensors
    assert (layer(X).dtype, layer(X).shape) == (torch.float32, (300, layer.out_features))
    assert layer.bfloat16()(X).dtype == torch.bfloat16


def test_missing_and_unseen_labels_start_neutral(encoded):
    spec = encoded.nnstd.spec
    row = spec.transform_row({"town": "elsewhere", "price": 0.0, "shop": None}, unknown="ignore")
    assert not InputLayer(spec)(torch.from_numpy(row))[1:].any()


def test_refuses_input_that_would_give_wrong_embeddings(encoded):
    layer, X = InputLayer(encoded.nnstd.spec), dataset(encoded).tensors[0]
    for narrow in (X.half(), X.bfloat16()):
        with pytest.raises(NnstdError, match="16-bit"):
            layer(narrow)
    with pytest.raises(NnstdError, match="3 feature columns"):
        layer(X[:, :2])
    with pytest.raises(NnstdError, match="no embedding"):
        layer(X + 100)


def scripted(network, X):
    torch.jit.save(torch.jit.script(network), file := io.BytesIO())
    return torch.jit.load(io.BytesIO(file.getvalue()))


COMPILERS = {
    "script": scripted,
    "trace": torch.jit.trace,
    "fx": lambda network, X: torch.fx.symbolic_trace(network),
    "fx and pickle": lambda network, X: pickle.loads(pickle.dumps(torch.fx.symbolic_trace(network))),
    "fx and script": lambda network, X: scripted(torch.fx.symbolic_trace(network), X),
    "export": lambda network, X: torch.export.export(network, (X,), dynamic_shapes=({0: Dim("rows")},)).module(),
    "compile": lambda network, X: torch.compile(network, fullgraph=True, backend="eager"),
}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("options", [{}, {"codings": CODINGS}, {"codings": CODINGS, "drop": "price"}])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*torch.jit")
def test_a_compiled_network_gives_the_same_outputs(compiler, options, sales):
    encoded = sales.nnstd.fit_transform(**options)
    layer, (X,) = InputLayer(encoded.nnstd.spec), dataset(encoded).tensors
    network = nn.Sequential(layer, nn.Linear(layer.out_features, 2))
    torch.testing.assert_close(COMPILERS[compiler](network, X[:5])(X), network(X))


@pytest.mark.parametrize(("compiler", "error"), [("script", torch.jit.Error), ("fx", NnstdError)])
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_compiled_layer_checks_its_input_and_follows_the_models_dtype(compiler, error, encoded):
    X = dataset(encoded).tensors[0]
    layer = COMPILERS[compiler](InputLayer(encoded.nnstd.spec), X)
    with pytest.raises(error, match="16-bit"):
        layer(X.half())
    with pytest.raises(error, match="3 feature columns"):
        layer(X[:, :2])
    assert layer.to(torch.bfloat16)(X).dtype == torch.bfloat16


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_layer_that_the_first_release_pickled_can_be_scripted():
    layer = torch.load(Path(__file__).parents[1] / "stored/format-1/shops/network.pt", weights_only=False)[0]
    X = torch.ones(2, layer.in_features)
    torch.testing.assert_close(scripted(layer, X)(X), layer(X))


def test_a_checkpoint_loads_under_its_own_spec_only(sales, encoded):
    spec, X = encoded.nnstd.spec, dataset(encoded).tensors[0]
    trained, file = nn.Sequential(InputLayer(spec)), io.BytesIO()
    torch.save(trained.state_dict(), file)
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    same = nn.Sequential(InputLayer(Spec.from_json(spec.to_json().encode())))
    same.load_state_dict(state)
    torch.testing.assert_close(same(X), trained(X))

    other = nn.Sequential(InputLayer(sales.nnstd.fit(target="sold", codings=CODINGS, order="appearance")))
    before = copy.deepcopy(other)
    with pytest.raises(NnstdError, match="another spec"):
        other.load_state_dict(state)
    torch.testing.assert_close(other(X), before(X))


@pytest.fixture
def wide():
    """A spec with labels among many numbers, and its rows."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 40)))
    frame.insert(13, "town", list("abc") * 3)
    encoded = frame.nnstd.fit_transform(codings={"town": "index"})
    return encoded.nnstd.spec, dataset(encoded).tensors[0]


@pytest.mark.parametrize("averaging", [{}, {"multi_avg_fn": get_ema_multi_avg_fn(0.9)}])
def test_weight_averaging_keeps_the_columns_in_place(averaging, wide):
    spec, X = wide
    layer = InputLayer(spec)
    averaged = AveragedModel(layer, use_buffers=True, **averaging)
    for _ in range(5):
        averaged.update_parameters(layer)
    torch.testing.assert_close(averaged(X), layer(X))


@pytest.mark.parametrize("assign", [False, True])
def test_a_layer_built_without_memory_loads_a_checkpoint(assign, wide):
    spec, X = wide
    trained = InputLayer(spec)
    with torch.device("meta"):
        layer = InputLayer(spec)
    (layer if assign else layer.to_empty(device="cpu")).load_state_dict(trained.state_dict(), assign=assign)
    torch.testing.assert_close(layer(X), trained(X))


def test_reset_parameters_starts_an_emptied_layer_afresh(wide):
    spec, X = wide
    layer = InputLayer(spec).to_empty(device="cpu")
    nn.init.constant_(layer.embeddings[0].weight, torch.nan)
    layer.reset_parameters()
    assert layer.embeddings[0].weight.abs().sum(dim=1).sign().tolist() == [0, 0, 1, 1, 1]
    torch.testing.assert_close(layer(X)[:, :40], torch.cat([X[:, :13], X[:, 14:]], dim=1))


@pytest.mark.parametrize(
    "average",
    [lambda all_: sum(all_) / 3, lambda all_: sum(each / 3 for each in all_), lambda all_: torch.stack(all_).mean(0)],
)
def test_an_average_of_checkpoints_loads(average, wide):
    spec, X = wide
    layers = [InputLayer(spec) for _ in range(3)]
    states, mean = [layer.state_dict() for layer in layers], InputLayer(spec)
    mean.load_state_dict({key: average([state[key] for state in states]) for key in states[0]})
    torch.testing.assert_close(mean(X), sum(layer(X) for layer in layers) / 3)


def test_a_network_learns_through_the_embeddings(sales, encoded):
    torch.manual_seed(0)
    spec, rows = encoded.nnstd.spec, dataset(encoded)
    layer = InputLayer(spec)
    network = nn.Sequential(layer, nn.Linear(layer.out_features, len(spec.classes)))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.05)
    for _ in range(10):
        for X, y in DataLoader(rows, 64, shuffle=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(X), y).backward()
            optimizer.step()
    assert spec.decode(network(rows.tensors[0])).tolist() == sales["sold"].tolist()


def test_without_torch_the_import_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; import pandas_nnstd.torch"
    failure = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install torch" in failure.stderr.splitlines()[-1]

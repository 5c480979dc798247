"""A first layer that embeds `index` columns."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from pandas_nnstd.codings import Index
from pandas_nnstd.codings.base import UNSEEN
from pandas_nnstd.errors import NnstdError, require_choice, require_count, show
from pandas_nnstd.layout.base import Lineage, output_names
from pandas_nnstd.spec import Spec, full_digest, layout_of

_WIDEST_EMBEDDING = 32
_EMBEDDING_STD = 0.1


class InputLayer(nn.Module):
    """Takes `X`, and gives its other columns followed by an embedding of each `index` column: `out_features` in all.

    Parameters
    ----------
    spec : Spec
        The layer loads checkpoints that were made under it, or under a spec that it extends, and no others.
    widths : int or dict, optional
        The width of all embeddings, or of some by output name. By default it grows with the levels, up to 32.

    Examples
    --------
    >>> import pandas as pd
    >>> spec = pd.DataFrame({"age": [30, 50], "town": ["Lyon", "Oslo"]}).nnstd.fit(codings={"town": "index"})
    >>> InputLayer(spec, widths=4).out_features
    5
    """

    _like: Tensor
    _index_positions: list[int]
    _extended_digests: list[list[int]] = []  # for layers that were pickled without it

    def __init__(self, spec: Spec, widths: int | Mapping[str, int] | None = None) -> None:
        super().__init__()
        names, sizes = output_names(layout_of(spec).features), spec.embedding_sizes
        lineage = layout_of(spec).lineage or Lineage()
        chosen = _embedding_widths(sizes | lineage.first_embedding_sizes, widths)
        self.in_features, self.out_features = len(names), len(names) - len(sizes) + sum(chosen.values())
        self.embeddings = nn.ModuleList(_embedding(sizes[name], chosen[name]) for name in sizes)
        # Not a buffer: weight averaging would round its values, and to_empty would lose them.
        self._index_positions = [position for position, name in enumerate(names) if name in sizes]
        self.register_buffer("_like", torch.empty(0), persistent=False)  # follows .double() and .half()
        self._digest = list(bytes.fromhex(full_digest(spec)))
        self._extended_digests = [list(bytes.fromhex(digest)) for digest in lineage.extends]

    def forward(self, X: Tensor) -> Tensor:
        X = _checked(X, self.in_features)
        embedded = self._embedded(X) if torch.jit.is_scripting() else self._embedded_or_refused(X)  # type: ignore[attr-defined]
        return _joined(X, self._index_positions, embedded, self._like)

    def _embedded(self, X: Tensor) -> list[Tensor]:
        embedded: list[Tensor] = []
        for number, embedding in enumerate(self.embeddings):
            embedded.append(embedding(X[..., self._index_positions[number]].long()))
        return embedded

    @torch.jit.unused  # TorchScript has no `try`
    def _embedded_or_refused(self, X: Tensor) -> list[Tensor]:
        try:
            return self._embedded(X)
        except IndexError:
            raise NnstdError("X holds an index with no embedding.", "Encode the rows with this layer's spec.") from None

    def reset_parameters(self) -> None:
        """Draw new embeddings, as a layer needs after `to_empty`."""
        with torch.no_grad():
            for weights in self.embeddings.parameters():
                weights.copy_(_first_weights(*weights.shape))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_index_positions" not in state:  # release 0.1.0 pickled the positions as buffers
            state["_index_positions"] = state["_buffers"].pop("_indexed").tolist()
            del state["_buffers"]["_dense"]
        super().__setstate__(state)  # type: ignore[no-untyped-call]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any, **options: Any) -> None:
        """Under a spec that this one extends, the new labels were unseen, so their rows start as that one."""
        digest = state_dict.get(f"{prefix}_extra_state")
        if digest is not None and _as_bytes(digest) in self._extended_digests:
            for name, weights in self.embeddings.named_parameters(f"{prefix}embeddings"):
                if (old := state_dict.get(name)) is not None:
                    unseen = old[Index.first + UNSEEN].expand(len(weights) - len(old), -1)
                    state_dict[name] = torch.cat([old, unseen])
        super()._load_from_state_dict(state_dict, prefix, *arguments, **options)

    def get_extra_state(self) -> Tensor:
        # A tensor, which every checkpoint format can hold, and of floats, which survive an average of checkpoints.
        return torch.tensor(self._digest, dtype=torch.float32, device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        if _as_bytes(state) not in (self._digest, *self._extended_digests):
            raise NnstdError(
                "This checkpoint was made under another spec, so its weights belong to other columns and levels.",
                "Build the layer from the spec that it was trained with, or from one that df.nnstd.extend made of it.",
            )

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}"


def _checked(X: Tensor, width: int) -> Tensor:
    if X.dtype not in [torch.float32, torch.float64]:
        raise NnstdError(
            f"X must be float32 or float64, not {X.dtype}: 16-bit floats corrupt indices.",
            "Leave X as it is, and use torch.autocast or convert the model.",
        )
    if X.dim() == 0 or X.shape[-1] != width:
        raise NnstdError(
            f"X has the shape {list(X.shape)}, and the spec has {width} feature columns.",
            "Encode the rows with this layer's spec.",
        )
    return X


def _joined(X: Tensor, positions: list[int], embedded: list[Tensor], like: Tensor) -> Tensor:
    """The columns of `X` that are not at `positions`, in the dtype of `like`, and then the embeddings."""
    if len(positions) == 0:
        return X.to(like.dtype)
    dense: list[Tensor] = []
    start = 0
    for stop in positions + [X.shape[-1]]:  # noqa: RUF005  (TorchScript cannot unpack a list)
        if stop > start:
            dense.append(X[..., start:stop].to(like.dtype))
        start = stop + 1
    return torch.cat(dense + embedded, dim=-1)


# These look at shapes and dtypes, which torch.fx does not know while it traces. It records each as one call.
torch.fx.wrap("_checked")
torch.fx.wrap("_joined")


def _as_bytes(digest: Tensor) -> list[float]:
    return digest.float().round().tolist()


def _embedding_widths(sizes: Mapping[str, int], asked: int | Mapping[str, int] | None) -> dict[str, int]:
    widths = {name: min(_WIDEST_EMBEDDING, round(2 * size**0.5)) for name, size in sizes.items()}
    if asked is not None:
        for name, width in (asked if isinstance(asked, Mapping) else dict.fromkeys(sizes, asked)).items():
            require_choice("A key of widths", name, tuple(sizes))
            require_count(f"The width of {show(name)}", width, 1)
            widths[name] = int(width)
    return widths


def _embedding(size: int, width: int) -> nn.Embedding:
    return nn.Embedding(size, width, _weight=_first_weights(size, width))


def _first_weights(size: int, width: int) -> Tensor:
    weights = torch.randn(size, width) * _EMBEDDING_STD
    weights[: Index.first] = 0  # training may never meet "missing" or "unseen", and then they should say nothing
    return weights

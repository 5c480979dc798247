"""The one network and training that every encoding is measured with."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

HIDDEN, BATCH, MOST_EPOCHS, PATIENCE = 128, 128, 150, 12

Rows = tuple[np.ndarray, np.ndarray]


def train(training: Rows, validation: Rows, classes: int, seed: int) -> Callable[[Rows], float]:
    """Train to the best validation loss, and return what measures the loss on other rows. 0 classes is regression."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # AdamW's averages for dead units decay into denormals, which are slow
    torch.manual_seed(seed)
    features, targets = _tensors(training, classes)
    network = nn.Sequential(
        nn.Linear(features.shape[1], HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, classes or 1),
    )
    criterion = nn.functional.cross_entropy if classes else nn.functional.mse_loss
    optimizer = torch.optim.AdamW(network.parameters(), lr=1e-3, weight_decay=0.01, fused=True)

    @torch.no_grad()
    def loss_on(rows: Rows) -> float:
        inputs, expected = _tensors(rows, classes)
        return criterion(network(inputs), expected).item()

    best_loss, best_epoch, best_state = float("inf"), 0, copy.deepcopy(network.state_dict())
    for epoch in range(MOST_EPOCHS):
        for batch in torch.randperm(len(features)).split(BATCH):
            optimizer.zero_grad()
            criterion(network(features.index_select(0, batch)), targets.index_select(0, batch)).backward()
            optimizer.step()
        if (loss := loss_on(validation)) < best_loss:
            best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_state)
    return loss_on


def _tensors(rows: Rows, classes: int) -> tuple[torch.Tensor, torch.Tensor]:
    features, targets = torch.from_numpy(np.require(rows[0], np.float32, "CW")), torch.from_numpy(rows[1])
    return features, targets.long() if classes else targets.float()[:, None]

"""What an unfinished training run leaves in its folder, so that the same command resumes it."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from miner.errors import MinerError
from miner.settings import CHECKPOINT_FILE


class Checkpoint:
    """`recipe` identifies the run's settings and data. `step` counts the updates made so far."""

    def __init__(self, folder: Path, recipe: str) -> None:
        self._path, self._recipe = folder / CHECKPOINT_FILE, recipe
        self.step = 0
        self.best: dict[str, float] = {}
        if not self._path.is_file():
            return
        with safe_open(self._path, "pt") as file:
            saved = file.metadata()
        if saved["recipe"] != recipe:
            raise MinerError(
                f"{folder} holds an unfinished run with other settings or data. "
                "Repeat that command to resume it, or pass --overwrite."
            )
        self.step, self.best = int(saved["step"]), json.loads(saved["best"])

    def save(self, optimiser: torch.optim.Optimizer | None) -> None:
        """With no optimiser, only how the run ended is kept."""
        tensors: dict[str, torch.Tensor] = {}
        for index, (parameter, state) in enumerate(_states(optimiser) if optimiser else []):
            tensors |= {f"{index}.{n}": v for n, v in (state | {"value": parameter.data}).items()}
        facts = {"recipe": self._recipe, "step": str(self.step), "best": json.dumps(self.best)}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        save_file(tensors, partial, facts)
        partial.replace(self._path)

    def restore(self, optimiser: torch.optim.Optimizer, with_moments: bool) -> None:
        states = _states(optimiser)
        for key, value in load_file(self._path).items():
            index, name = key.split(".")
            parameter, state = states[int(index)]
            if name == "value":
                parameter.data.copy_(value)
            elif with_moments:
                state[name] = value.to(parameter.device, copy=True)


def _states(optimiser: torch.optim.Optimizer) -> list[tuple[torch.Tensor, dict]]:
    groups = optimiser.param_groups
    return [(item, optimiser.state[item]) for group in groups for item in group["params"]]

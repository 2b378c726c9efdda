"""Run in each Ray worker, to give the real stages a document that they cannot survive."""

import os
import signal

from miner import stages

POISON = "This page is poison."


def kill_trees() -> None:
    mine = stages.TreeStage.__call__

    def die_on_poison(self, texts):
        if POISON in texts.to_pylist():
            os.kill(os.getpid(), signal.SIGKILL)
        return mine(self, texts)

    stages.TreeStage.__call__ = die_on_poison


def break_encoder() -> None:
    encode = stages.EncoderStage.__call__

    def raise_on_poison(self, proposed):
        if len(POISON.split()) in proposed.words:
            raise IndexError("poison")
        return encode(self, proposed)

    stages.EncoderStage.__call__ = raise_on_poison


def encode_on_cpu() -> None:
    """For a cluster whose GPUs exist only as Ray resources."""
    create = stages.EncoderStage.__init__
    stages.EncoderStage.__init__ = lambda self, settings, device, threads: create(
        self, settings, "cpu", threads
    )

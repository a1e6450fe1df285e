import multiprocessing
import os
import select
import signal

import pytest
import torch

from csasr.errors import CsasrError
from csasr.training.loading import loading
from csasr.training.team import ALONE

CPU = torch.device("cpu")


class Large:
    def __getitem__(self, index):
        if index < 0:
            raise CsasrError("a.wav cannot be read.")
        return torch.full((100_000,), index)


@pytest.mark.parametrize("workers", [0, 2])
def test_batches_come_in_order_and_a_users_error_comes_plain(workers):
    with loading(Large(), [4, 0, 7, -1], workers, CPU, ALONE) as batches:
        assert [next(batches)[-1] for _ in range(3)] == [4, 0, 7]
        with pytest.raises(CsasrError, match=r"^a\.wav cannot be read\.$"):
            next(batches)


def test_loaders_end_with_a_killed_trainer():
    def train():
        with loading(Large(), range(50), 1, CPU, ALONE) as batches:
            next(batches)
            os.kill(os.getpid(), signal.SIGKILL)

    reader, writer = os.pipe()  # It ends when all that inherit it have.
    multiprocessing.get_context("fork").Process(target=train).start()
    os.close(writer)
    assert select.select([reader], [], [], 120)[0]
    os.close(reader)

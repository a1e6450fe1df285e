import torch

from csasr.model.chunking import Chunking, attention_masks


def picture(mask):
    return ["".join(".x"[int(value == 0)] for value in row) for row in mask[0, 0]]


def test_only_the_first_block_looks_ahead_and_none_sees_padding():
    first, rest = attention_masks(torch.tensor([7]), 8, Chunking(chunk=3, history=1, look_ahead=2))
    assert picture(first) == ["xxxxx..."] * 3 + ["..xxxxx."] * 3 + [".....xx."] * 2
    assert picture(rest) == ["xxx....."] * 3 + ["..xxxx.."] * 3 + [".....xx."] * 2


def test_without_chunks_only_padding_is_hidden():
    assert [picture(mask) for mask in attention_masks(torch.tensor([3]), 5, None)] == [
        ["xxx.."]
    ] * 2

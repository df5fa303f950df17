import torch

from rpl_training.networks.transformer import Block
from rpl_training.presets import experiments


def test_the_block_is_torchs_transformer_layer():
    block = Block(experiments.fast_student.algo.config.network)
    reference = torch.nn.TransformerEncoderLayer(64, 4, 256, 0.0, "gelu", batch_first=True, norm_first=True)
    reference.self_attn.in_proj_weight, reference.self_attn.in_proj_bias = block.query_key_value.parameters()
    reference.self_attn.out_proj, reference.linear1, reference.linear2 = block.mix, *block.feed_forward[1::2]
    tokens = torch.randn(3, 24, 64)
    torch.testing.assert_close(block(tokens, only_last=False), reference(tokens))
    torch.testing.assert_close(block(tokens, only_last=True), reference(tokens)[:, -1:])

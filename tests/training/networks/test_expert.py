import torch

from rpl_training.networks.expert import SmallMapConvolution


def test_the_matrix_form_is_a_convolution():
    layer, maps = SmallMapConvolution((3, 8, 4), 5), torch.randn(7, 3, 8, 4)
    torch.nn.init.normal_(layer.bias)
    expected = torch.nn.functional.conv2d(maps, layer.weight, layer.bias.flatten(), stride=2, padding=1)
    torch.testing.assert_close(layer(maps.flatten(1)), expected.flatten(1))

"""The convolutional block of the harmonic network."""

from typing import cast

from torch import Tensor, nn


class ConvBlock(nn.Sequential):
    """A 3 by 3 convolution over frames and bands, then batch normalisation and a ReLU."""

    def __init__(
        self,
        channels_in: int,
        channels_out: int,
        stride: tuple[int, int] = (1, 1),
        frame_dilation: int = 1,
    ) -> None:
        reach = (frame_dilation, 1)
        super().__init__(
            nn.Conv2d(channels_in, channels_out, 3, stride, reach, reach, bias=False),
            nn.BatchNorm2d(channels_out),
        )

    def forward(self, maps: Tensor) -> Tensor:
        conv, norm = cast("tuple[nn.Conv2d, nn.BatchNorm2d]", tuple(self))
        if self.training:
            return norm(conv(maps)).relu_()
        assert norm.running_mean is not None
        assert norm.running_var is not None
        # Fixed statistics can be folded into the weights, which saves a pass over the maps.
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weights, bias = (
            conv.weight * scale[:, None, None, None],
            norm.bias - norm.running_mean * scale,
        )
        return nn.functional.conv2d(
            maps, weights, bias, conv.stride, conv.padding, conv.dilation
        ).relu_()

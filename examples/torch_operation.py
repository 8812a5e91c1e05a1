"""A PyTorch custom operation with a gradient, written in CUDA. It runs where its tensors are.

python torch_operation.py
"""

from functools import cache
from typing import Any

import torch

import anywarp

# One warp takes each row.
SOURCE = r"""
#define FOR_ROW(i) \
    for (long i = blockIdx.x * columns + threadIdx.x; i < (blockIdx.x + 1) * columns; i += 32)

__device__ float warp_sum(float x)
{
    for (int step = 16; step; step /= 2)
        x += __shfl_xor_sync(~0u, x, step);
    return x;
}

__global__ void forward(long columns, const float *x, float *y)
{
    float top = -INFINITY, sum = 0;
    FOR_ROW(i) top = fmaxf(top, x[i]);
    for (int step = 16; step; step /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
    FOR_ROW(i) sum += y[i] = expf(x[i] - top);
    sum = warp_sum(sum);
    FOR_ROW(i) y[i] /= sum;
}

__global__ void backward(long columns, const float *y, const float *dy, float *dx)
{
    float dot = 0;
    FOR_ROW(i) dot += y[i] * dy[i];
    dot = warp_sum(dot);
    FOR_ROW(i) dx[i] = y[i] * (dy[i] - dot);
}
"""


@cache
def kernel(name: str, device: torch.device) -> anywarp.Kernel:
    where = str(device).replace("cuda", "hip") if torch.version.hip else str(device)
    return anywarp.Module(SOURCE, device=where).kernel(name)


def over_rows(name: str, *inputs: torch.Tensor) -> torch.Tensor:
    # Tensors pass without a copy. One that autograd is tracking must be detached.
    inputs = tuple(x.detach().contiguous() for x in inputs)
    result = torch.empty_like(inputs[0])
    if result.numel():
        columns = result.shape[-1]
        kernel(name, result.device)(result.numel() // columns, 32, (columns, *inputs, result))
    return result


@torch.library.custom_op("example::softmax", mutates_args=())
def softmax(x: torch.Tensor) -> torch.Tensor:
    return over_rows("forward", x)


@torch.library.custom_op("example::softmax_backward", mutates_args=())
def softmax_backward(y: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    return over_rows("backward", y, dy)


def keep_result(ctx: Any, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:  # noqa: ANN401
    ctx.save_for_backward(output)


softmax.register_autograd(
    lambda ctx, dy: softmax_backward(*ctx.saved_tensors, dy), setup_context=keep_result
)
# torch.compile learns the results' shapes from these.
softmax.register_fake(lambda x: x.new_empty(x.shape))
softmax_backward.register_fake(lambda y, dy: y.new_empty(y.shape))


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(64, 1000, device=device, requires_grad=True)
    dy = torch.randn_like(x)
    ours, theirs = softmax(x), torch.softmax(x, dim=-1)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, x, dy), torch.autograd.grad(theirs, x, dy))
    print(f"the result and the gradient agree with PyTorch's, on {device}")
